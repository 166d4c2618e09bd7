#include "lake/lake_target.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

namespace freshet::lake {
namespace {

std::string IdOf(const std::string& source, const TableName& name, const TableLayout& layout) {
  return layout.is_merged ? "*" + name.Qualified() : source;
}

}  // namespace

LakeTarget::LakeTarget(const Lease& lease, TableWriterFactory factory, std::unique_ptr<Registry> registry,
                       std::stop_token stop)
    : folder_(lease.folder()),
      factory_(std::move(factory)),
      stop_(std::move(stop)),
      log_(folder_),
      published_(log_.last().checkpoint),
      staging_(folder_),
      announcer_(std::move(registry)),
      versions_(log_.last().versions) {
  if (log_.empty()) return;
  Publish(log_.last().publication, /*is_replay=*/true);
  // Listed before the fence, since one that appears after it may be our own successor.
  const std::vector<Path> others = staging_.OtherWriters();
  log_.Append({.checkpoint = Committed(), .versions = versions_, .publication = {}});
  for (const Path& other : others) RemoveFolder(other);

  // The metastore may have been down when they were removed.
  for (const auto& [source, table] : Committed().progress.tables) {
    if (table.state == State::kDropped && !table.target.table.empty() &&
        !versions_.contains(IdOf(source, table.target, table.layout)) &&
        !Exists(TableFolder(folder_, table.target, table.layout).path()))
      announcer_.Unregister(table.target);
  }
}

LakeTarget::OpenTable LakeTarget::Load(const Id& id, const TableFolder& folder, bool is_only_tended) {
  OpenTable table{.folder = folder, .staging = std::make_unique<Staging>(&staging_), .writer = nullptr};
  table.writer = factory_({.name = folder.name(),
                           .path = folder.path(),
                           .layout = folder.layout(),
                           .is_adopted = folder.layout().is_existing && !versions_.contains(id),
                           .is_only_tended = is_only_tended},
                          *table.staging);
  table.is_claimed = HeldBy(id, table).is_current;
  return table;
}

Holding LakeTarget::HeldBy(const Id& id, const OpenTable& table) const {
  const std::string actual = table.writer->Version();
  if (actual.empty()) return {};
  const auto version = versions_.find(id);
  return {.shape = table.writer->Schema(),
          .is_current = version != versions_.end() && version->second == actual,
          .sequence = table.writer->LastSequence()};
}

void LakeTarget::Close(const Id& id) {
  if (id == last_tended_) running_.reset();
  tables_.erase(id);
}

Holding LakeTarget::Open(const std::string& source, const TableName& name, const TableLayout& layout) {
  const Id& id = ids_[source] = IdOf(source, name, layout);
  if (const auto lent = lent_.find(id); lent != lent_.end()) return lent->second.held;
  const TableFolder folder(folder_, name, layout);
  if (const auto open = tables_.find(id); open != tables_.end()) {
    // Asking a remote lake about every table in every session would take too long.
    const bool is_there = !folder.path().is_local() || !versions_.contains(id) || Exists(folder.path());
    if (open->second.folder.name() == name && open->second.folder.layout() == layout && is_there)
      return HeldBy(id, open->second);
    Close(id);
  }
  untended_.erase(id);
  if (auto problem = folder.CheckOwnership()) throw Error(*std::move(problem));
  return HeldBy(id, tables_.emplace(id, Load(id, folder)).first->second);
}

void LakeTarget::Declare(const std::string& source, TableSchema shape, Registration registration) {
  const Id& id = ids_.at(source);
  const OpenTable& table = lent_.contains(id) ? lent_.at(id).table : tables_.at(id);
  announcer_.Declare(table.folder, std::move(shape), std::move(registration));
}

TargetTable& LakeTarget::Table(const std::string& source) {
  OpenTable& table = tables_.at(ids_.at(source));
  table.users.insert(source);
  return *table.writer;
}

TargetTable& LakeTarget::Lend(const std::string& source) {
  // Another source table may have written to the folder since it was loaded.
  OpenTable table = Load(source, tables_.at(source).folder);
  Close(source);
  Holding held = HeldBy(source, table);
  return *lent_.insert_or_assign(source, LentTable{.table = std::move(table), .held = std::move(held)})
              .first->second.table.writer;
}

void LakeTarget::TakeBack(const std::string& source) {
  tables_.insert_or_assign(source, std::move(lent_.extract(source).mapped().table));
}

void LakeTarget::Discard(const std::string& source) {
  lent_.erase(source);
  const auto open = ids_.contains(source) ? tables_.find(ids_.at(source)) : tables_.end();
  if (open == tables_.end() || !open->second.writer->HasStaged()) return;
  if (!open->second.folder.layout().is_merged) return Close(source);
  if (open->second.users.contains(source)) ThrowStale(source, "needs a new copy");
}

void LakeTarget::DiscardAll() {
  for (const Id& id : tables_ | std::views::keys | std::ranges::to<std::vector>()) {
    if (tables_.at(id).writer->HasStaged()) Close(id);
  }
}

bool LakeTarget::Remove(const std::string& source) {
  if (lent_.contains(source)) return false;
  const TableProgress& table = Committed().progress.tables.at(source);
  const TableFolder folder(folder_, table.target, table.layout);
  // A folder that has become someone else's stays.
  const Id id = IdOf(source, table.target, table.layout);
  if (!versions_.contains(id) || untended_.contains(id) || folder.CheckOwnership()) return true;
  const bool is_someone_elses = table.layout.is_existing || (table.existing && !table.existing->is_custom);
  if (table.layout.is_merged || (is_someone_elses && !table.layout.is_log)) {
    if (const Holding held = Open(source, table.target, table.layout); held.shape)
      Table(source).Replace({.source = source, .schema = *held.shape, .scan = nullptr, .sequence = 0});
  } else if (!table.layout.is_log) {
    RequireNoSuccessor();
    spdlog::info("Removing {}, the mirror of {}", table.target.Qualified(), source);
    Close(source);
    versions_.erase(source);
    announcer_.Unregister(table.target);
    folder.Remove(staging_.NewLakePath());
  }
  return true;
}

void LakeTarget::ForgetUnlisted(const Progress& progress) {
  std::set<Id> merged;
  for (const auto& [source, table] : progress.tables) {
    if (table.layout.is_merged) merged.insert(IdOf(source, table.target, table.layout));
  }
  const auto is_unlisted = [&](const Id& id) {
    const auto table = progress.tables.find(id);
    return table == progress.tables.end() ? !merged.contains(id) : table->second.layout.is_merged;
  };
  if (is_unlisted(last_tended_)) running_.reset();
  std::erase_if(tables_, [&](const auto& entry) { return is_unlisted(entry.first); });
  std::erase_if(versions_, [&](const auto& entry) { return is_unlisted(entry.first); });
}

void LakeTarget::Commit(Checkpoint checkpoint) {
  ForgetUnlisted(checkpoint.progress);
  Publication publication;
  std::vector<std::pair<OpenTable*, Publication>> committed;
  for (auto& [id, table] : tables_) {
    table.users.clear();
    if (!table.writer->HasStaged()) continue;
    if (!std::exchange(table.is_claimed, true)) table.folder.Claim();
    table.writer->Prepare(committed.emplace_back(&table, Publication()).second);
    publication.Append(committed.back().second);
    versions_[id] = table.writer->Version();
  }
  staging_.Pin(publication);
  log_.Append({.checkpoint = std::move(checkpoint), .versions = versions_, .publication = std::move(publication)});
  Publish(log_.last().publication, /*is_replay=*/false);
  staging_.Unpin();
  published_ = log_.last().checkpoint;
  RegisterCommitted();
  for (const auto& [table, its_part] : committed) {
    table->staging->Disown();
    announcer_.AddPartitions(table->folder, its_part);
  }
}

void LakeTarget::RegisterCommitted() {
  std::map<TableName, const TableSchema*> shapes;
  announcer_.RegisterCommitted([&, is_listed = false](const TableName& name) mutable {
    if (std::exchange(is_listed, true)) return shapes[name];
    for (const auto& [id, table] : tables_) {
      if (versions_.contains(id) && versions_.at(id) == table.writer->Version())
        shapes[table.folder.name()] = &table.writer->Schema();
    }
    return shapes[name];
  });
}

void LakeTarget::Report(const TaskStatus& status) {
  TaskStatus whole = status;
  whole.metastore_error = announcer_.Trouble();
  const std::scoped_lock lock(status_mutex_);
  folder_.WriteStatus(whole);
}

void LakeTarget::Settle(const ResyncRequest& request) {
  lake::Remove(folder_.path() / request.id);
  has_resync_requests_ = false;
}

/// Tables that the pipeline did not open, such as dropped ones, still need tending.
void LakeTarget::LoadTheRest() {
  for (const auto& [source, table] : Committed().progress.tables) {
    const Id id = IdOf(source, table.target, table.layout);
    if (tables_.contains(id) || lent_.contains(id) || !versions_.contains(id) || untended_.contains(id)) continue;
    try {
      const TableFolder folder(folder_, table.target, table.layout);
      if (HeldBy(id, tables_.emplace(id, Load(id, folder, /*is_only_tended=*/true)).first->second).is_current) continue;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict && error.kind() != ErrorKind::kDamaged) throw;
      spdlog::warn("{} It is no longer compacted or cleaned", error.what());
    }
    tables_.erase(id);
    untended_.insert(id);
  }
}

void LakeTarget::Maintain(Upkeep upkeep) {
  LoadTheRest();
  if (upkeep == Upkeep::kBackground || upkeep == Upkeep::kBackgroundOverdue) {
    TendBackgroundChore(upkeep == Upkeep::kBackgroundOverdue);
    TendRequests();
  } else {
    running_.reset();
    if (upkeep == Upkeep::kEverything) {
      for (const auto& [id, table] : tables_) table.writer->RequestCompaction();
    }
    while (const auto chore = NextChore(/*only_overdue=*/true)) {
      chore->Run(stop_);
      Adopt(*chore);
    }
    announcer_.Flush();
  }
  // A running chore may be reading files that a commit has since superseded.
  for (const auto& [id, table] : tables_) {
    if (!running_ || id != last_tended_) table.writer->Clean();
  }
}

/// Takes the tables in turn, so that a busy one cannot starve the others.
std::unique_ptr<Chore> LakeTarget::NextChore(bool only_overdue) {
  auto table = tables_.upper_bound(last_tended_);
  for (std::size_t tried = 0; tried < tables_.size(); ++tried, ++table) {
    if (table == tables_.end()) table = tables_.begin();
    if (auto chore = table->second.writer->NextChore(only_overdue)) {
      last_tended_ = table->first;
      return chore;
    }
  }
  return nullptr;
}

void LakeTarget::Adopt(Chore& chore) {
  chore.Stage();
  Commit(Committed());
  tables_.at(last_tended_).writer->Clean();
}

void LakeTarget::TendBackgroundChore(bool only_overdue) {
  if (running_) {
    if (running_->done.wait_for(Duration(0)) != std::future_status::ready) return;
    const auto finished = std::move(running_);
    finished->done.get();
    Adopt(*finished->chore);
  }
  auto chore = NextChore(only_overdue);
  if (!chore) return;
  std::packaged_task<void(const std::stop_token&)> task([&chore = *chore](const std::stop_token& stop) {
    constexpr int kBelowTheStream = 10;
    ::setpriority(PRIO_PROCESS, static_cast<id_t>(::gettid()), ::getpriority(PRIO_PROCESS, 0) + kBelowTheStream);
    chore.Run(stop);
  });
  auto done = task.get_future();
  running_ = std::make_unique<RunningChore>(std::move(chore), std::move(done), std::jthread(std::move(task)));
}

void LakeTarget::TendRequests() {
  // Requests to a remote lake cost money.
  const Duration interval(folder_.path().is_local() ? 0 : 2000);
  if (SteadyClock::now() >= next_look_at_requests_) {
    next_look_at_requests_ = SteadyClock::now() + interval;
    TaskFolder::Requests requests = folder_.ReadRequests();
    has_resync_requests_ = !requests.resyncs.empty();
    if (compaction_requests_.empty() && !requests.compactions.empty()) {
      compaction_requests_ = std::move(requests.compactions);
      for (const auto& [id, table] : tables_) table.writer->RequestCompaction();
    }
  }
  const auto is_pending = [](const auto& entry) { return entry.second.writer->CompactionIsPending(); };
  if (compaction_requests_.empty() || std::ranges::any_of(tables_, is_pending)) return;
  for (const Path& request : std::exchange(compaction_requests_, {})) lake::Remove(request);
}

}  // namespace freshet::lake
