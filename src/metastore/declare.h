#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/registry.h"
#include "metastore/table.h"

namespace freshet::metastore {

/// The records that `task` wants: the table's own first, then its other names, then its view.
std::vector<Table> Declare(const Registration& registration, const std::string& task);

/// The names that a task may have registered for a table, whatever its format was then.
std::set<TableName> PossibleNames(const TableName& table);

/// Whether an alteration can make `wanted` of `present`, with all partitions in their right places.
bool CanBecome(const Table& present, const Table& wanted);

/// `present` changed to say what `wanted` does. The parameters and comments that others have added stay.
Table Updated(Table present, const Table& wanted);

/// `present` with what readers need before it gets these partitions.
Table ReadiedFor(Table present, const std::set<std::string>& partitions);

/// `present` with those of `columns` that it lacks at its end.
Table Extended(Table present, const std::vector<DeclaredColumn>& columns);

}  // namespace freshet::metastore
