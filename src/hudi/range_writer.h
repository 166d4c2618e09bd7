#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hudi/group_file.h"
#include "lake/gatherer.h"

namespace freshet::hudi {

/// Writes rows, in any order, to at most one new file for each of some file groups of one shard:
/// the base file of a group that has none, else a log. Thread-safe, but for Finish().
class RangeWriter {
 public:
  struct Output {
    /// Its span takes in the file's keys.
    FileGroup group;
    std::optional<StagedFile> file;
  };

  /// `groups` are in order. A partition that has none gets new ones, which start at `new_bounds`.
  RangeWriter(const WriteContext& context, Instant instant, std::string shard, std::span<const FileGroup> groups,
              std::vector<std::string> new_bounds = {""});

  /// Lets one file use all threads. Changes often go to a single group, whereas a copy keeps them all busy.
  void SpreadWrites() { may_spread_ = context_.options.threads > 1; }

  void Add(const std::string& partition, const Batch& rows, const arrow::BinaryArray& keys, const RowIndexes& picked);
  void Add(const std::string& partition, const Batch& rows) {
    Add(partition, rows, *EncodeKeys(context_.schema, *rows), AllRows(*rows));
  }

  void Delete(const std::string& partition, std::string_view key, std::string_view record_key);
  /// For a record key whose range is unknown. The groups that lack it are not harmed.
  void DeleteEverywhere(const std::string& record_key);

  /// All the groups, in order. Those that got nothing have no file, unless `even_if_empty`.
  std::vector<Output> Finish(std::size_t threads, bool even_if_empty = false);

  /// It covers all the keys written or deleted.
  [[nodiscard]] const KeySpan& span() const { return span_; }

 private:
  struct Slot {
    FileGroup group;
    std::unique_ptr<GroupFile> file{};
    std::vector<std::string> deletes{};
  };

  /// A partition's slots are adjacent.
  struct Ranges {
    std::size_t first_slot = 0;
    std::vector<std::string> bounds;
  };

  void AddSlot(FileGroup group);
  const Ranges& RangesOf(const std::string& partition);
  GroupFile& FileFor(std::size_t index);

  const WriteContext& context_;
  Instant instant_;
  std::string shard_;
  std::vector<std::string> new_bounds_;
  bool may_spread_ = false;
  std::mutex mutex_;
  std::deque<Slot> slots_;
  std::map<std::string, Ranges> partitions_;
  KeySpan span_;
  lake::Gatherer gatherer_;
};

}  // namespace freshet::hudi
