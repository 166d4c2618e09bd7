#pragma once

#include <string_view>
#include <vector>

#include "core/registry.h"
#include "task/plan.h"

/// A planned table as other engines are told of it.
namespace freshet {

inline constexpr std::string_view kCurrentViewSuffix = "_current";

/// All that Freshet adds to a source's columns, but for constants.
std::vector<DeclaredColumn> AdditionalFields(const TableLayout& layout);

/// Those of them that an existing table lacks.
std::vector<DeclaredColumn> MissingFields(const PlannedTable& table);

/// `shape` is the table's, once it is shaped and united.
Registration RegistrationOf(const Task& task, const PlannedTable& table, const TableSchema& shape);

}  // namespace freshet
