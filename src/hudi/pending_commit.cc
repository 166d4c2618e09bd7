#include "hudi/pending_commit.h"

#include <nlohmann/json.hpp>

#include "hudi/properties.h"

namespace freshet::hudi {

using nlohmann::json;

void PendingCommit::AddFile(FileGroup& group, const StagedFile& file, const Instant& of) {
  if (!group.HasBase()) {
    group.base_instant = instant_;
    group.base = file.size;
    files_[group.BaseName()] = file;
    return;
  }
  if (group.log_count == 0) group.first_log = of;
  group.logs = group.logs + file.size;
  files_[group.LogName(++group.log_count)] = file;
}

void PendingCommit::Forget(const FileGroup& group) {
  for (const std::string& name : group.FileNames()) {
    if (const auto staged = files_.extract(name)) lake::Remove(staged.mapped().path);
  }
}

void PendingCommit::ReplaceForeign(const std::vector<std::string>& names) {
  for (const std::filesystem::path name : names) {
    const auto file = ParseDataFileName(name.filename());
    if (!file) continue;
    replaced_[name.parent_path()].insert(file->file_id);
    retired_.push_back(name);
  }
}

bool PendingCommit::Touches(const FileGroup& group) const {
  return files_.contains(group.log_count > 0 ? group.LogName(group.log_count) : group.BaseName());
}

lake::Path PendingCommit::Locate(const lake::Path& table, const std::string& name) const {
  const auto staged = files_.find(name);
  return staged == files_.end() ? table / name : staged->second.path;
}

json PendingCommit::WriteStats(const std::vector<FileGroup>& before, const TableState& after) const {
  std::map<std::string, Instant> previous_bases;
  for (const FileGroup& group : before) previous_bases[group.id] = group.base_instant;
  json stats = json::object();
  for (const FileGroup& group : after.groups) {
    if (!Touches(group)) continue;
    const auto previous = previous_bases.find(group.id);
    const bool is_new = previous == previous_bases.end();
    int version = 0;
    for (const std::string& name : group.FileNames()) {
      if (const auto staged = files_.find(name); staged != files_.end()) {
        const StagedFile& file = staged->second;
        const std::int64_t rows = file.size.rows - file.deletes;
        json stat = {{"fileId", group.id},
                     {"path", name},
                     {"partitionPath", group.section.partition},
                     {"prevCommit", is_new ? "null" : previous->second},
                     {"numWrites", rows},
                     {"numInserts", is_new ? rows : 0},
                     {"numUpdateWrites", is_new ? 0 : rows},
                     {"numDeletes", file.deletes},
                     {"totalWriteBytes", file.size.bytes},
                     {"fileSizeInBytes", file.size.bytes}};
        if (version > 0) {
          stat.update({{"prevCommit", group.base_instant},
                       {"baseFile", BaseFileName(group.id, group.base_instant)},
                       {"logFiles", json::array({LogFileName(group.id, group.base_instant, version)})},
                       {"logVersion", version},
                       {"logOffset", 0}});
        }
        stats[group.section.partition].push_back(std::move(stat));
      }
      ++version;
    }
  }
  return stats;
}

std::pair<std::string_view, std::string_view> PendingCommit::ActionAndOperation(const TableLayout& layout,
                                                                                bool replaces) const {
  const bool copy_on_write = layout.format == TableFormat::kCopyOnWrite;
  if (purpose_ == Purpose::kChore) {
    if (replaces) return {kReplaceCommit, "CLUSTER"};
    return {kCommit, copy_on_write ? "UPSERT" : "COMPACT"};
  }
  if (replaces) return {kReplaceCommit, layout.is_merged ? "INSERT_OVERWRITE" : "INSERT_OVERWRITE_TABLE"};
  if (layout.is_log) return {copy_on_write ? kCommit : kDeltaCommit, "INSERT"};
  return {copy_on_write ? kCommit : kDeltaCommit, purpose_ == Purpose::kOverwrite ? "BULK_INSERT" : "UPSERT"};
}

TimelineEntry PendingCommit::Close(const WriteContext& context, const lake::Path& table,
                                   const std::vector<FileGroup>& before, const TableState& after,
                                   lake::Publication& publication) {
  std::map<std::string, Instant> bases;
  for (const FileGroup& group : after.groups) bases[group.id] = group.base_instant;
  for (const FileGroup& group : before) {
    const auto base = bases.find(group.id);
    if (base == bases.end()) replaced_[group.section.partition].insert(group.id);
    if (base == bases.end() || base->second != group.base_instant) retired_.append_range(group.FileNames());
  }

  const auto [action, operation] = ActionAndOperation(context.layout, !replaced_.empty());
  json commit = {
      {"partitionToWriteStats", WriteStats(before, after)},
      {"compacted", operation == "COMPACT"},
      {"operationType", operation},
      {"extraMetadata",
       {{"schema", context.avro_schema}, {kStateKey, after.Format()}, {kRetiredKey, json(retired_).dump()}}}};
  if (!replaced_.empty()) commit["partitionToReplaceFileIds"] = replaced_;

  TimelineEntry entry{.instant = instant_, .action = std::string(action)};
  const lake::Path meta = MetaFolder(table);
  publication.hidden.push_back({.from = context.staging.NewFile(""), .to = meta / entry.RequestedName()});
  publication.hidden.push_back({.from = context.staging.NewFile(""), .to = meta / entry.InflightName()});
  for (const auto& [name, file] : files_) publication.hidden.push_back({.from = file.path, .to = table / name});
  publication.revealing.push_back({.from = context.staging.NewFile(commit.dump()), .to = meta / entry.CompletedName()});
  return entry;
}

}  // namespace freshet::hudi
