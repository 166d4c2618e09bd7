#pragma once

#include <vector>

#include "task/plan.h"

namespace freshet {

/// Looks at what the target already has under each table's name, and fits the table's creation and layout to that.
/// A table that cannot be written safely gets a problem.
void FindExistingTables(std::vector<PlannedTable>& tables, const Task& task, const Progress& progress, Survey& survey);

}  // namespace freshet
