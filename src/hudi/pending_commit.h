#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "hudi/group_file.h"
#include "hudi/timeline.h"

namespace freshet::hudi {

// The keys of our own entries in a commit's extraMetadata.
inline constexpr std::string_view kStateKey = "freshet.state";
inline constexpr std::string_view kRetiredKey = "freshet.retired";

/// A Hudi commit that is being built. What it publishes is the difference between two states of the table.
class PendingCommit {
 public:
  enum class Purpose : std::uint8_t { kChanges, kOverwrite, kChore };

  PendingCommit(Instant instant, Purpose purpose) : instant_(std::move(instant)), purpose_(purpose) {}

  [[nodiscard]] const Instant& instant() const { return instant_; }
  void MarkOverwrite() { purpose_ = Purpose::kOverwrite; }

  /// Makes `file` the group's base file if it has none, else its next log, holding changes of the instant `of`.
  void AddFile(FileGroup& group, const StagedFile& file, const Instant& of);

  /// Removes the group's staged files, since something else takes its place.
  void Forget(const FileGroup& group);

  /// Also replaces the file groups of another program's files, which are named relative to the table.
  void ReplaceForeign(const std::vector<std::string>& names);

  /// Whether this commit has written to the group.
  [[nodiscard]] bool Touches(const FileGroup& group) const;

  /// Where a file can be read now.
  [[nodiscard]] lake::Path Locate(const lake::Path& table, const std::string& name) const;

  /// Stages the timeline's files, and adds them and the data files to `publication`.
  TimelineEntry Close(const WriteContext& context, const lake::Path& table, const std::vector<FileGroup>& before,
                      const TableState& after, lake::Publication& publication);

 private:
  [[nodiscard]] nlohmann::json WriteStats(const std::vector<FileGroup>& before, const TableState& after) const;
  [[nodiscard]] std::pair<std::string_view, std::string_view> ActionAndOperation(const TableLayout& layout,
                                                                                 bool replaces) const;

  Instant instant_;
  Purpose purpose_;
  /// Ids by partition.
  std::map<std::string, std::set<std::string>> replaced_;
  std::vector<std::string> retired_;
  std::map<std::string, StagedFile> files_;
};

}  // namespace freshet::hudi
