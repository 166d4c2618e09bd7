#pragma once

#include <map>
#include <optional>

#include "lake/task_folder.h"
#include "task/plan.h"

namespace freshet::app {

/// Looks at a task's lake and metastore.
class LakeSurvey final : public Survey {
 public:
  /// `task` must outlive it.
  LakeSurvey(const Task& task, lake::TaskFolder folder) : task_(task), folder_(std::move(folder)) {}

  Declared FindDeclared(const std::vector<TableName>& names) override;
  Folder Inspect(const TableName& name, TableLayout layout) override;

  /// The shape of a table that is ours. Throws kConflict if it does not fit the table's layout. Thread-safe.
  [[nodiscard]] std::optional<TableSchema> HeldBy(const PlannedTable& table) const;

 private:
  const Task& task_;
  lake::TaskFolder folder_;
  /// Sessions may follow each other quickly, and a metastore that is down must not hold each one up.
  SteadyClock::time_point asked_until_;
  std::vector<TableName> asked_;
  Declared answer_;
};

}  // namespace freshet::app
