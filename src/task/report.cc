#include "task/report.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <arrow/type.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <utility>

#include "core/declared_type.h"
#include "core/parallel.h"
#include "sqltext/hive_ddl.h"
#include "task/declaration.h"
#include "task/shape.h"
#include "task/unite.h"

namespace freshet {
namespace {

/// The first status that a row is given stands.
void SetStatus(PlanRow& row, PlanStatus status, const std::string& reason, const std::string& remedy) {
  if (row.status != PlanStatus::kCompleted) return;
  std::tie(row.status, row.reason, row.remedy) = std::tie(status, reason, remedy);
}

std::vector<ColumnPair> PairColumns(const MappedTable& table) {
  std::vector<ColumnPair> pairs;
  for (const Column& column : table.decoded.columns) {
    ColumnPair& pair = pairs.emplace_back(column.source_name, column.source_type);
    if (const auto index = table.schema.Find(column.name))
      std::tie(pair.target, pair.type) = std::pair(column.name, DeclaredTypeOf(table.schema.columns[*index]));
  }
  for (const Column& column : table.schema.columns) {
    if (!table.decoded.Find(column.name)) pairs.push_back({.target = column.name, .type = DeclaredTypeOf(column)});
  }
  return pairs;
}

void AddAlerts(PlanRow& row, const PlannedTable& planned, const MappedTable& table) {
  std::vector<std::string> reasons;
  std::vector<std::string> remedies;
  std::vector<std::string> narrow;
  for (const Column& column : table.decoded.columns) {
    const auto index = table.schema.Find(column.name);
    if (index && !AlwaysFits(column, table.schema.columns[*index]))
      narrow.push_back(std::format("{} ({} into {})", column.source_name, column.source_type,
                                   DeclaredTypeOf(table.schema.columns[*index])));
  }
  if (!narrow.empty()) {
    reasons.push_back(
        std::format("Values may not fit {}. One that does not {}.", absl::StrJoin(narrow, ", "),
                    table.hides_originals ? "stops the table" : "is NULL, with its text in _original_values_"));
    remedies.emplace_back("Widen those columns if such values can occur.");
  }
  if (const auto missing = MissingFields(planned); !missing.empty()) {
    reasons.push_back(std::format(
        "The target lacks the additional fields {}.",
        absl::StrJoin(missing | std::views::transform(&DeclaredColumn::name) | std::ranges::to<std::vector>(), ", ")));
    remedies.emplace_back("`freshet plan --ddl` prints the ALTER that adds the fields.");
  }
  if (planned.existing && !planned.existing->left_out.empty()) {
    reasons.push_back(std::format("The target has no column for {}.", absl::StrJoin(planned.existing->left_out, ", ")));
    remedies.emplace_back("Add such columns to the target, or name them in `rename_columns` or `exclude_columns`.");
  }
  if (!reasons.empty()) SetStatus(row, PlanStatus::kAlert, absl::StrJoin(reasons, " "), absl::StrJoin(remedies, " "));
}

std::string DdlOf(const Task& task, const PlannedTable& planned, const TableSchema& shape) {
  PlannedTable completed = planned;
  const auto missing = MissingFields(planned);
  if (completed.existing) completed.existing->definition.columns.append_range(missing);
  const Registration registration = RegistrationOf(task, completed, shape);
  std::vector<std::string> statements;
  if (planned.creation != Creation::kExisting) statements.push_back(sqltext::FormatCreateTable(registration.table));
  if (!missing.empty()) statements.push_back(sqltext::FormatAddColumns(registration.table, missing));
  if (registration.view) statements.push_back(sqltext::FormatCreateView(*registration.view));
  return absl::StrJoin(statements, "\n");
}

class Reporter {
 public:
  using Sharers = std::vector<std::pair<const PlannedTable*, PlanRow*>>;

  Reporter(const Task& task, const Progress& committed, const TaskStatus& status)
      : task_(task), committed_(committed), status_(status) {}

  /// Of the tables that share one target.
  void Describe(const Sharers& sharers, const std::optional<TableSchema>& held) const {
    std::vector<MappedTable> shaped;
    for (const PlannedTable* planned : sharers | std::views::keys) {
      const TableProgress* entry = EntryOf(committed_, *planned);
      shaped.push_back(Shape(*planned, entry == nullptr ? IgnoredColumns() : entry->ignored_columns, held));
    }
    Unite(shaped | std::views::transform([](MappedTable& table) { return &table; }) | std::ranges::to<std::vector>(),
          *sharers[0].first, held);
    const std::string ddl = DdlOf(task_, *sharers[0].first, shaped[0].schema);
    for (const auto& [sharer, table] : std::views::zip(sharers, shaped)) {
      const auto& [planned, row] = sharer;
      row->key = table.schema.KeyNames();
      row->columns = PairColumns(table);
      row->ddl = ddl;
      if (planned->doubt) SetStatus(*row, PlanStatus::kAbnormal, planned->doubt->cause, planned->doubt->remedy);
      AddProgress(*row, *planned, table, held);
      AddAlerts(*row, *planned, table);
    }
  }

 private:
  static const TableProgress* EntryOf(const Progress& progress, const PlannedTable& table) {
    const auto entry = progress.tables.find(table.mapping.source);
    return entry == progress.tables.end() ? nullptr : &entry->second;
  }

  void AddProgress(PlanRow& row, const PlannedTable& planned, const MappedTable& table,
                   const std::optional<TableSchema>& held) const {
    const TableProgress* running = EntryOf(status_.progress, planned);
    const bool is_running = status_.state == State::kCopying || status_.state == State::kStreaming;
    if (is_running && running != nullptr && (running->state == State::kCopying || running->state == State::kWaiting))
      SetStatus(row, PlanStatus::kMapping, "The task is copying it.", "");
    const TableProgress* entry = EntryOf(committed_, planned);
    if (entry == nullptr || !entry->IsMirrored()) return;
    for (const std::string& change : entry->ignored) row.notes.push_back(std::format("Ignored: {}.", change));
    if (entry->state == State::kFailed) SetStatus(row, PlanStatus::kAbnormal, entry->error, entry->remedy);
    const bool has_moved = !entry->target.table.empty() && entry->target != table.target;
    if (has_moved || (held && (!held->Matches(table.schema) || entry->settings != SettingsDigest(planned, table)))) {
      SetStatus(row, PlanStatus::kIncomplete, "The source or the task file has changed it since it was last mirrored.",
                "Run the task, or start it again, to bring the target up to date.");
    }
  }

  const Task& task_;
  const Progress& committed_;
  const TaskStatus& status_;
};

}  // namespace

bool PlanFilter::Admits(const PlanRow& row) const {
  const auto allows = [](const std::vector<std::string>& names, const char* name) {
    return names.empty() || std::ranges::contains(names, name);
  };
  return (absl::StrContainsIgnoreCase(row.source, search) ||
          absl::StrContainsIgnoreCase(row.target.Qualified(), search)) &&
         allows(statuses, kPlanStatusNames.at(std::to_underlying(row.status))) &&
         allows(creations, kCreationNames.at(std::to_underlying(row.creation)));
}

PlanReport ReportOn(const Task& task, const Plan& plan, const Progress& committed, const TaskStatus& status,
                    const std::function<std::optional<TableSchema>(const PlannedTable&)>& held_by) {
  constexpr std::size_t kTargetsAtOnce = 8;
  PlanReport report{.rows = {}, .warnings = plan.warnings};
  report.rows.reserve(plan.tables.size());
  std::map<TableName, Reporter::Sharers> by_target;
  for (const PlannedTable& table : plan.tables) {
    PlanRow& row = report.rows.emplace_back(table.mapping.source, table.mapping.target, table.layout, table.creation);
    row.notes = table.notes;
    if (!table.problem) {
      by_target[row.target].emplace_back(&table, &row);
      continue;
    }
    row.columns = PairColumns(table.mapping);
    const bool is_unreadable = table.problem->kind == ErrorKind::kDamaged || table.problem->kind == ErrorKind::kStorage;
    SetStatus(row, is_unreadable ? PlanStatus::kAbnormal : PlanStatus::kFailed, table.problem->cause,
              table.problem->remedy);
  }
  const auto targets = by_target | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  const Reporter reporter(task, committed, status);
  ParallelFor(targets.size(), kTargetsAtOnce, [&](std::size_t index) {
    const PlannedTable& first = *targets[index][0].first;
    try {
      reporter.Describe(targets[index], first.is_ours ? held_by(first) : std::nullopt);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      const bool is_refused = error.kind() == ErrorKind::kSource || error.kind() == ErrorKind::kConflict;
      for (PlanRow* row : targets[index] | std::views::values)
        SetStatus(*row, is_refused ? PlanStatus::kFailed : PlanStatus::kAbnormal, error.what(), error.problem().remedy);
    }
  });
  return report;
}

}  // namespace freshet
