#include "app/operations.h"

#include <absl/strings/match.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>

#include "app/lake_survey.h"
#include "app/wiring.h"
#include "core/backoff.h"
#include "metastore/metastore.h"
#include "pipeline/pipeline.h"
#include "task/starter.h"
#include "task/url.h"

namespace freshet::app {
namespace {

/// For a command that waits on a running task.
void Pause(const lake::TaskFolder& folder, const std::stop_token& stop) {
  SleepUntil(SteadyClock::now() + Duration(folder.path().is_local() ? 50 : 500), stop);
}

TaskStatus StatusIn(const lake::TaskFolder& folder) {
  TaskStatus status = folder.ReadStatus();
  const bool claims_to_run =
      std::ranges::contains(std::array{State::kCopying, State::kStreaming, State::kRetrying}, status.state);
  if (claims_to_run && !lake::Lease::IsHeld(folder)) status.state = State::kStopped;
  return status;
}

PlanReport PlanAgainstLake(const Task& task, Source& source, const lake::TaskFolder& folder, const Checkpoint& stored) {
  LakeSurvey survey(task, folder);
  return ReportOn(task, MakePlan(task, source.Describe(stored.position), stored, &survey), stored.progress,
                  StatusIn(folder), std::bind_front(&LakeSurvey::HeldBy, &survey));
}

Finding CheckMetastore(const MetastoreUrl& url) {
  try {
    metastore::FindTables(url, {});
    return {.name = "metastore"};
  } catch (const Error& error) {
    return {.name = "metastore", .problem = error.problem()};
  }
}

bool IsNamed(const std::string& written, const std::string& source, const TableName& target) {
  return std::ranges::any_of(std::array{source, target.table, target.Qualified()},
                             [&](const std::string& name) { return absl::EqualsIgnoreCase(written, name); });
}

void RunWithLease(const Task& task, const lake::Lease& lease, bool until_caught_up, const std::stop_token& stop) {
  LakeSurvey survey(task, lease.folder());
  RunPipeline(task, std::bind_front(ConnectSource, std::cref(task)), *OpenTarget(task, lease, stop), survey,
              until_caught_up, stop);
}

/// Whether each of the tables has had a copy since `before`. Throws if one has failed.
bool HaveBeenCopied(const std::map<std::string, TableProgress>& before, const Progress& now) {
  return std::ranges::all_of(before, [&](const auto& entry) {
    const auto table = now.tables.find(entry.first);
    if (table == now.tables.end()) return true;
    if (table->second.state == State::kFailed) throw Error(SourceProblem(table->second.error, table->second.remedy));
    return !table->second.IsBehind() || table->second.watermark > entry.second.watermark;
  });
}

}  // namespace

bool InitTask(const InitRequest& request) {
  const std::filesystem::path file = std::filesystem::absolute(request.file).lexically_normal();
  // The path was typed relative to here, but will be read relative to the file.
  const bool is_elsewhere =
      file.parent_path() != std::filesystem::current_path() && !RE2::PartialMatch(request.target_path, R"(://|^[$~])");
  const std::string target =
      is_elsewhere ? std::filesystem::absolute(request.target_path).lexically_normal().string() : request.target_path;
  const std::string url = HideSecrets(request.source_url);
  const std::string text = StarterTask(request.name, url, target);
  CheckStarter(text);
  lake::CreateFolders(file.parent_path());
  if (!lake::CreateIfAbsent(file, text)) {
    throw Error({.kind = ErrorKind::kUsage,
                 .cause = std::format("{} already exists.", request.file.string()),
                 .remedy = "Choose another file with --output."});
  }
  return url != request.source_url;
}

std::vector<Finding> CheckTask(const Task& task, const std::stop_token& stop) {
  const lake::TaskFolder folder = FolderOf(task, stop);
  std::vector<Finding> findings{{.name = "target " + folder.lake().string(), .problem = folder.CheckWritable()}};
  if (task.target.metastore) findings.push_back(CheckMetastore(*task.target.metastore));
  const Checkpoint stored = findings[0].problem ? Checkpoint() : StoredCheckpoint(folder);
  std::unique_ptr<Source> source;
  try {
    source = ConnectSource(task, stop);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUsage) throw;
    findings.push_back({.name = "connection", .problem = error.problem()});
    return findings;
  }
  findings.push_back({.name = "connection"});
  findings.append_range(source->Check(stored.position));
  const PlanReport plan = findings[0].problem ? ReportOn(task, MakePlan(task, source->Describe({})), {}, {}, nullptr)
                                              : PlanAgainstLake(task, *source, folder, stored);
  for (const std::string& warning : plan.warnings) spdlog::warn("{}", warning);
  for (const PlanRow& row : plan.rows) {
    findings.push_back({.name = "table " + row.source});
    if (row.status == PlanStatus::kFailed || row.status == PlanStatus::kAbnormal)
      findings.back().problem = SourceProblem(row.reason, row.remedy);
    if (row.status == PlanStatus::kAlert) spdlog::warn("Table {}: {}", row.source, row.reason);
  }
  return findings;
}

PlanReport PlanTask(const Task& task, const PlanFilter& filter, const std::stop_token& stop) {
  const lake::TaskFolder folder = FolderOf(task, stop);
  PlanReport report = PlanAgainstLake(task, *ConnectSource(task, stop), folder, StoredCheckpoint(folder));
  std::erase_if(report.rows, [&](const PlanRow& row) { return !filter.Admits(row); });
  return report;
}

void RunTask(const Task& task, bool until_caught_up, const std::stop_token& stop) {
  RunWithLease(task, AcquireLease(FolderOf(task, stop, storage::Patience::kEndless), stop), until_caught_up, stop);
}

TaskStatus ReadTaskStatus(const Task& task, const std::vector<std::string>& only) {
  TaskStatus status = StatusIn(FolderOf(task));
  auto& tables = status.progress.tables;
  if (!std::ranges::contains(std::array{State::kCopying, State::kStreaming}, status.state)) {
    for (TableProgress& table : tables | std::views::values) {
      if (table.state == State::kStreaming) table.state = State::kStopped;
      if (table.state == State::kCopying && status.state != State::kRetrying) table.state = State::kWaiting;
    }
  }
  if (only.empty()) return status;
  std::map<std::string, TableProgress> chosen;
  for (const std::string& written : only) {
    auto found = tables | std::views::filter(
                              [&](const auto& entry) { return IsNamed(written, entry.first, entry.second.target); });
    if (found.empty()) {
      throw Error({.kind = ErrorKind::kUsage,
                   .cause = std::format("The task has no table {}.", written),
                   .remedy = "`freshet status` with no --table lists its tables."});
    }
    chosen.insert_range(found);
  }
  tables = std::move(chosen);
  return status;
}

void ResyncTables(const Task& task, const std::vector<std::string>& tables, const std::stop_token& stop) {
  std::vector<std::string> sources;
  for (const auto& [source, table] : ReadTaskStatus(task, tables).progress.tables) {
    // Naming a merged table means the shards that it still has.
    if (!table.IsMirrored() && table.layout.is_merged && !std::ranges::contains(tables, source)) continue;
    if (!table.IsMirrored()) {
      throw Error({.kind = ErrorKind::kUsage,
                   .cause = std::format("Table {} is {}, so there is nothing to copy.", source, NameOf(table.state)),
                   .remedy = table.state == State::kIgnored
                                 ? "Set ddl.create_table to apply, or list it in source.tables, and run the task again."
                                 : "Name tables that the task mirrors."});
    }
    sources.push_back(source);
  }
  const lake::TaskFolder folder = FolderOf(task, stop, storage::Patience::kEndless);
  const lake::Path request = folder.RequestResync(sources);
  std::map<std::string, TableProgress> accepted;
  for (; !stop.stop_requested(); Pause(folder, stop)) {
    if (!lake::Exists(request)) {
      const Progress progress = folder.ReadStatus().progress;
      for (const std::string& source : sources) {
        if (progress.tables.contains(source)) accepted.try_emplace(source, progress.tables.at(source));
      }
      if (HaveBeenCopied(accepted, progress)) return;
    }
    if (const auto lease = lake::Lease::TryAcquire(folder))
      return RunWithLease(task, *lease, /*until_caught_up=*/true, stop);
  }
  throw Error({.kind = ErrorKind::kInterrupted,
               .cause = "Stopped waiting on request.",
               .remedy = "The task still makes the copies. `freshet status` shows how far it is."});
}

void CompactTask(const Task& task, const std::stop_token& stop) {
  const lake::TaskFolder folder = FolderOf(task, stop);
  if (!lake::Exists(folder.path())) return;
  const lake::Path request = folder.RequestCompaction();
  while (lake::Exists(request)) {
    if (const auto lease = lake::Lease::TryAcquire(folder)) {
      lake::Remove(request);
      return OpenTarget(task, *lease, stop)->Maintain(Upkeep::kEverything);
    }
    ThrowIfStopped(stop);
    Pause(folder, stop);
  }
}

std::vector<std::string> DropTask(const Task& task, bool force, const std::stop_token& stop) {
  const lake::TaskFolder folder = FolderOf(task, stop);
  if (!lake::Exists(folder.path())) return ConnectSource(task, stop)->Release({}, force);
  const lake::Lease lease = AcquireLease(folder, stop);
  // The source comes first, since a full lake is just when its log piles up.
  auto released = ConnectSource(task, stop)->Release(StoredCheckpoint(folder).position, force);
  const auto target = OpenTarget(task, lease, stop);
  Checkpoint checkpoint = target->Committed();
  checkpoint.position.clear();
  target->Commit(checkpoint);
  target->Report({.state = State::kDropped, .error = {}, .progress = checkpoint.progress});
  return released;
}

std::string TablePath(const Task& task, const TableName& target, const TableLayout& layout) {
  StorageUrl url = task.target.path;
  url.path = layout.PathBelow(url.path, target);
  return url.Format();
}

}  // namespace freshet::app
