#pragma once

#include <absl/container/flat_hash_set.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "core/backoff.h"
#include "core/registry.h"
#include "metastore/reconcile.h"

namespace freshet::metastore {

/// Keeps what is outstanding for each table, and works it off on a thread of its own.
class Registrar final : public Registry {
 public:
  /// The token ends the catalog's waits.
  using Connect = std::function<std::unique_ptr<Catalog>(std::stop_token)>;

  Registrar(Connect connect, std::string task, std::stop_token stop);

  void Register(Registration registration) override;
  void AddPartitions(const TableName& table, const std::set<std::string>& partitions) override;
  void Unregister(const TableName& table) override;
  void Flush() override;
  [[nodiscard]] std::string Trouble() const override;

 private:
  /// When to try again, and why the last try failed.
  struct Retry {
    Backoff backoff;
    SteadyClock::time_point time;
    std::string trouble;

    /// Returns whether the try before this one had not failed.
    bool Fail(std::string why);
  };

  struct Entry {
    Job job;
    bool is_outstanding = false;
    /// Counts the calls of Unregister, which make earlier work void.
    std::size_t life = 0;
    Retry retry;
  };

  struct Attempt {
    Job job;
    std::size_t life;
    bool is_done = false;
    std::string trouble{};
  };

  // These need the mutex.
  Entry& Outstanding(const TableName& table);
  [[nodiscard]] SteadyClock::time_point NextTime() const;
  std::vector<Attempt> TakeDue(bool all);
  void Settle(std::vector<Attempt> attempts, const std::string& outage);

  void Work(const std::stop_token& stop);
  /// Returns the outage that cut it short, if any.
  std::string Try(std::span<Attempt> attempts, const std::stop_token& stop);
  void TryTogether(std::unique_ptr<Catalog>& catalog, std::span<Attempt> attempts, const std::stop_token& stop);

  const Connect connect_;
  const std::string task_;
  const std::stop_token stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<TableName, Entry> entries_;
  /// Hashes of the partitions that were given lately. Forgetting one costs only a needless request.
  absl::flat_hash_set<std::size_t> given_;
  Retry outage_;
  bool has_news_ = false;
  std::size_t flushes_asked_ = 0;
  std::size_t flushes_done_ = 0;
  std::jthread worker_;
};

}  // namespace freshet::metastore
