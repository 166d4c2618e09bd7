#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "task/plan.h"

/// The columns and key that a planned table has in the target. What cannot be done is a kSource error.
namespace freshet {

/// A column by the name that a user wrote: the source's, in its exact spelling or else in any letter case.
std::optional<std::size_t> FindWritten(const TableSchema& schema, const std::string& written);

/// With its settings applied. `held` is its shape in the target, from which columns whose changes were ignored take
/// their types.
MappedTable Shape(const PlannedTable& table, const IgnoredColumns& ignored, const std::optional<TableSchema>& held);

/// The same, and it records in `table` what follows from that: its partition column, and the columns left out.
MappedTable SettleShape(PlannedTable& table, const IgnoredColumns& ignored);

/// Stands for all that shapes the table's rows but does not show in their types. A new one calls for a new copy.
std::string SettingsDigest(const PlannedTable& table, const MappedTable& shaped);

}  // namespace freshet
