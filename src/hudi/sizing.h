#pragma once

#include <span>

#include "core/table_scan.h"
#include "hudi/table_state.h"
#include "hudi/write_context.h"

/// When file groups are started, folded, split and merged. A group's weight is its size over the size aimed at.
namespace freshet::hudi {

class Sizing {
 public:
  explicit Sizing(const lake::WriterOptions& options)
      : file_bytes_(static_cast<double>(options.file_bytes)),
        fold_key_bytes_(static_cast<double>(options.budget.fold_key_bytes())),
        compact_within_(options.compact_within) {}

  /// Rows count too, since merging holds their keys in memory.
  [[nodiscard]] double Weight(FileSize size) const;

  /// How many groups a table of this size at its source should start with.
  [[nodiscard]] std::size_t GroupsFor(TableScan::Size size) const;
  /// How many groups a fold should make of this weight.
  [[nodiscard]] static std::size_t PartsFor(double weight);

  /// Whether rising keys should go to a new group.
  [[nodiscard]] bool IsFull(const FileGroup& group) const;

  /// Whether the writer must stop and fold, because the background has fallen behind.
  [[nodiscard]] bool IsOverloaded(const FileGroup& group) const;

  /// What was written up to this instant should be folded now, to be done within the promised time.
  [[nodiscard]] Instant Expiry() const { return InstantAt(Now() - (compact_within_ * 3 / 4)); }

  using Run = std::span<const FileGroup>;

  /// The adjacent groups that most need a fold, if any. Logs up to the instant `expired` are overdue.
  [[nodiscard]] Run NextFold(Run groups, const Instant& expired, bool only_overdue) const;

  /// Whether a change log's file is worth merging.
  [[nodiscard]] bool IsSmall(const FileGroup& group) const;
  /// A change log's files that are due to be merged, if any. Those up to the instant `expired` are overdue.
  [[nodiscard]] Run NextMerge(Run groups, const Instant& expired, bool only_overdue) const;

 private:
  [[nodiscard]] bool NeedsSplit(const FileGroup& group) const;
  [[nodiscard]] double KeyMemoryShare(const FileGroup& group) const;
  [[nodiscard]] double LogPressure(const FileGroup& group) const;
  [[nodiscard]] Run SmallNeighbours(Run groups) const;

  double file_bytes_;
  double fold_key_bytes_;
  Duration compact_within_;
};

}  // namespace freshet::hudi
