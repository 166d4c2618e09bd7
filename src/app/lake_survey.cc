#include "app/lake_survey.h"

#include <algorithm>

#include "hive/existing.h"
#include "hive/hive_table.h"
#include "hudi/existing.h"
#include "hudi/ledger.h"
#include "lake/table_folder.h"
#include "metastore/metastore.h"

namespace freshet::app {

Survey::Declared LakeSurvey::FindDeclared(const std::vector<TableName>& names) {
  constexpr std::chrono::seconds kFreshFor{30};
  if (!task_.target.metastore) return {};
  if (SteadyClock::now() < asked_until_ && (answer_.trouble || std::ranges::includes(asked_, names))) return answer_;
  try {
    answer_ = {.tables = metastore::FindTables(*task_.target.metastore, names)};
  } catch (const Error& error) {
    answer_ = {.tables = {}, .trouble = error.problem()};
  }
  asked_ = names;
  asked_until_ = SteadyClock::now() + kFreshFor;
  return answer_;
}

Survey::Folder LakeSurvey::Inspect(const TableName& name, TableLayout layout) {
  const lake::TableFolder table(folder_, name, layout);
  if (layout.location.empty() && !lake::Exists(table.path())) return {};
  Folder found{.has_owner = table.HasOwner()};
  if (!found.has_owner) {
    if (auto hudi = hudi::InspectForeignTable(table.path())) {
      found.foreign = std::move(hudi->definition);
      found.has_foreign_rows = hudi->has_rows;
    } else if (layout.format == TableFormat::kHive) {
      found.foreign = hive::InspectForeignFiles(table.path());
      found.has_foreign_rows = found.foreign.has_value();
    }
  }
  layout.is_existing |= found.foreign.has_value();
  found.conflict = lake::TableFolder(folder_, name, std::move(layout)).CheckOwnership();
  return found;
}

std::optional<TableSchema> LakeSurvey::HeldBy(const PlannedTable& table) const {
  const lake::TableFolder folder(folder_, table.mapping.target, table.layout);
  if (auto conflict = folder.CheckOwnership()) throw Error(*std::move(conflict));
  return table.layout.format == TableFormat::kHive ? hive::ReadShape(folder.path()) : hudi::ReadShape(folder.path());
}

}  // namespace freshet::app
