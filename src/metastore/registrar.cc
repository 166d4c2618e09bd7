#include "metastore/registrar.h"

#include <absl/hash/hash.h>
#include <spdlog/spdlog.h>

#include <format>
#include <ranges>

#include "core/error.h"

namespace freshet::metastore {
namespace {

constexpr std::size_t kMostRemembered = 400'000;
/// Past this many, a table's waiting partitions are forgotten, and looked for in the lake when their turn comes.
constexpr std::size_t kMostWaiting = 256;
constexpr std::size_t kTablesPerLookup = 100;

std::string Explain(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr ? std::format("{} {}", error->what(), error->problem().remedy) : failure.what();
}

bool EndsSession(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && (error->kind() == ErrorKind::kDisconnected || error->kind() == ErrorKind::kInterrupted);
}

/// Nothing if the metastore refuses, as it does for all when we may not read one.
std::optional<Tables> TryToGet(Catalog& catalog, const std::set<TableName>& names) {
  try {
    return catalog.Get(names);
  } catch (const std::exception& failure) {
    if (EndsSession(failure)) throw;
    return std::nullopt;
  }
}

std::string FirstOf(const std::vector<std::string>& troubles) {
  if (troubles.size() <= 1) return troubles.empty() ? "" : troubles.front();
  return std::format("{} In all, {} tables are behind.", troubles.front(), troubles.size());
}

void LimitPartitions(Job& job) {
  if (job.partitions.size() <= kMostWaiting || !job.registration || !job.registration->find_partitions) return;
  job.partitions.clear();
  job.needs_search = true;
}

}  // namespace

bool Registrar::Retry::Fail(std::string why) {
  time = SteadyClock::now() + backoff.Next();
  return std::exchange(trouble, std::move(why)).empty();
}

Registrar::Registrar(Connect connect, std::string task, std::stop_token stop)
    : connect_(std::move(connect)),
      task_(std::move(task)),
      stop_(std::move(stop)),
      worker_([this](const std::stop_token& ending) { Work(ending); }) {}

Registrar::Entry& Registrar::Outstanding(const TableName& table) {
  Entry& entry = entries_[table];
  entry.job.table = table;
  entry.is_outstanding = has_news_ = true;
  changed_.notify_all();
  return entry;
}

void Registrar::Register(Registration registration) {
  const auto now = std::make_shared<const Registration>(std::move(registration));
  const std::scoped_lock lock(mutex_);
  const auto before = std::exchange(entries_[now->table.name].job.registration, now);
  if (before && before->table == now->table && before->view == now->view && before->is_existing == now->is_existing) {
    return;
  }
  Job& job = Outstanding(now->table.name).job;
  job.needs_search = true;
  if (before && before->table.partition_columns != now->table.partition_columns) job.partitions.clear();
}

void Registrar::AddPartitions(const TableName& table, const std::set<std::string>& partitions) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(table);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (!entry.job.registration || entry.job.registration->table.partition_columns.empty()) return;
  for (const std::string& partition : partitions) {
    if (given_.size() >= kMostRemembered) given_.clear();
    if (given_.insert(absl::HashOf(table.container, table.table, entry.life, partition)).second) {
      Outstanding(table).job.partitions.insert(partition);
    }
  }
  LimitPartitions(entry.job);
}

void Registrar::Unregister(const TableName& table) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = Outstanding(table);
  entry.job = {.table = table, .starts_afresh = true};
  ++entry.life;
}

void Registrar::Flush() {
  std::unique_lock lock(mutex_);
  const std::size_t mine = ++flushes_asked_;
  changed_.notify_all();
  changed_.wait(lock, stop_, [&] { return flushes_done_ >= mine; });
}

std::string Registrar::Trouble() const {
  const std::scoped_lock lock(mutex_);
  if (!outage_.trouble.empty()) return outage_.trouble;
  std::vector<std::string> troubles;
  for (const Entry& entry : entries_ | std::views::values) {
    if (!entry.retry.trouble.empty()) troubles.push_back(entry.retry.trouble);
  }
  return FirstOf(troubles);
}

void Registrar::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_until(lock, stop, NextTime(), [this] { return has_news_ || flushes_asked_ > flushes_done_; });
    if (stop.stop_requested()) return;
    has_news_ = false;
    const std::size_t flushes = flushes_asked_;
    if (std::vector<Attempt> attempts = TakeDue(flushes > flushes_done_); !attempts.empty()) {
      lock.unlock();
      const std::string outage = Try(attempts, stop);
      lock.lock();
      if (stop.stop_requested()) return;
      Settle(std::move(attempts), outage);
    }
    flushes_done_ = flushes;
    changed_.notify_all();
  }
}

SteadyClock::time_point Registrar::NextTime() const {
  auto next = SteadyClock::now() + std::chrono::hours(1);
  for (const Entry& entry : entries_ | std::views::values) {
    if (entry.is_outstanding) next = std::min(next, entry.retry.time);
  }
  return std::max(next, outage_.time);
}

std::vector<Registrar::Attempt> Registrar::TakeDue(bool all) {
  const auto now = SteadyClock::now();
  std::vector<Attempt> attempts;
  for (Entry& entry : entries_ | std::views::values) {
    if (!entry.is_outstanding || (!all && now < std::max(entry.retry.time, outage_.time))) continue;
    entry.is_outstanding = false;
    Job nothing_left{.table = entry.job.table, .registration = entry.job.registration};
    attempts.push_back({.job = std::exchange(entry.job, std::move(nothing_left)), .life = entry.life});
  }
  return attempts;
}

std::string Registrar::Try(std::span<Attempt> attempts, const std::stop_token& stop) {
  try {
    // Each round has its own session, since firewalls and metastores end idle ones.
    std::unique_ptr<Catalog> catalog = connect_(stop);
    for (const auto some : attempts | std::views::chunk(kTablesPerLookup)) TryTogether(catalog, some, stop);
    return "";
  } catch (const std::exception& failure) {
    return Explain(failure);
  }
}

void Registrar::TryTogether(std::unique_ptr<Catalog>& catalog, std::span<Attempt> attempts,
                            const std::stop_token& stop) {
  std::set<TableName> names;
  for (const Attempt& attempt : attempts) names.merge(attempt.job.Names());
  std::optional<Tables> present = TryToGet(*catalog, names);
  for (Attempt& attempt : attempts) {
    ThrowIfStopped(stop);
    try {
      Tables own = present ? Tables() : catalog->Get(attempt.job.Names());
      Reconcile(*catalog, task_, present ? *present : own, attempt.job);
      attempt.is_done = true;
    } catch (const std::exception& failure) {
      if (EndsSession(failure)) {
        // It is an outage only if a new session fails too. Otherwise this table's request is to blame.
        catalog = connect_(stop);
        present = TryToGet(*catalog, names);
      }
      attempt.trouble =
          std::format("Table {} is behind in the metastore. {}", attempt.job.table.Qualified(), Explain(failure));
    }
  }
}

void Registrar::Settle(std::vector<Attempt> attempts, const std::string& outage) {
  std::vector<std::string> news;
  for (Attempt& attempt : attempts) {
    Entry& entry = entries_.at(attempt.job.table);
    if (attempt.is_done) {
      entry.retry = {};
      if (!entry.is_outstanding && !entry.job.registration) entries_.erase(attempt.job.table);
      continue;
    }
    if (!attempt.trouble.empty() && entry.retry.Fail(attempt.trouble)) news.push_back(attempt.trouble);
    if (attempt.life != entry.life) continue;
    entry.is_outstanding = true;
    entry.job.starts_afresh |= attempt.job.starts_afresh;
    entry.job.needs_search |= attempt.job.needs_search;
    entry.job.partitions.merge(attempt.job.partitions);
    LimitPartitions(entry.job);
  }
  if (!news.empty()) spdlog::warn("{}", FirstOf(news));
  if (outage.empty()) {
    if (!std::exchange(outage_, {}).trouble.empty()) spdlog::info("The metastore is back");
  } else if (outage_.Fail(outage)) {
    spdlog::warn("{} The mirror goes on, and registration will catch up", outage);
  }
}

}  // namespace freshet::metastore
