#include "hudi/properties.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <arrow/util/crc32.h>
#include <re2/re2.h>

#include <format>

#include "core/error.h"

namespace freshet::hudi {
namespace {

constexpr std::string_view kLatestWins = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload";

}  // namespace

lake::Path MetaFolder(const lake::Path& table) { return table / ".hoodie"; }

lake::Path PropertiesPath(const lake::Path& table) { return MetaFolder(table) / "hoodie.properties"; }

Properties ReadProperties(const lake::Path& table) {
  static const RE2 kEscape(R"(\\(.))");
  Properties properties;
  for (const std::string_view line : absl::StrSplit(lake::ReadFile(PropertiesPath(table)), '\n')) {
    if (line.starts_with('#')) continue;
    std::pair<std::string, std::string> entry = absl::StrSplit(line, absl::MaxSplits('=', 1));
    RE2::GlobalReplace(&entry.second, kEscape, R"(\1)");
    properties.insert(std::move(entry));
  }
  return properties;
}

void RequireMergeable(const lake::Path& table, Properties& properties) {
  const std::string& version = properties["hoodie.table.version"];
  const std::string& payload = properties["hoodie.compaction.payload.class"];
  const bool merges = properties["hoodie.table.type"] == kMergeOnRead;
  if (version != "6" || (merges && !payload.empty() && payload != kLatestWins)) {
    throw Error(
        {.kind = ErrorKind::kConflict,
         .cause = std::format("{} has Hudi table version {} and payload '{}', but Freshet needs version 6 and {}.",
                              table.string(), version, payload, kLatestWins),
         .remedy = "If another engine upgraded a mirrored table, move its folder away to have it copied again."});
  }
}

std::string FormatProperties(const TableName& name, const TableLayout& layout, const TableSchema& schema) {
  const std::vector<std::string> key = layout.is_log ? std::vector<std::string>() : schema.KeyNames();
  const std::vector<std::string> partitions = layout.partitioning.ColumnNames();
  std::string_view generator = partitions.size() > 1 || key.size() > 1 ? "Complex" : "Simple";
  if (partitions.empty()) generator = "Nonpartitioned";
  const std::string qualified = name.Qualified();
  std::string text = std::format(
      "hoodie.database.name={}\n"
      "hoodie.table.name={}\n"
      "hoodie.table.checksum={}\n"
      "hoodie.table.type={}\n"
      "hoodie.table.version=6\n"
      "hoodie.timeline.layout.version=1\n"
      "hoodie.table.timeline.timezone=UTC\n"
      "hoodie.table.base.file.format=PARQUET\n"
      "hoodie.archivelog.folder=archived\n"
      "hoodie.populate.meta.fields=true\n"
      "hoodie.table.precombine.field={}\n"
      "hoodie.compaction.payload.class={}\n"
      "hoodie.table.keygenerator.class=org.apache.hudi.keygen.{}KeyGenerator\n"
      "hoodie.datasource.write.hive_style_partitioning=true\n"
      "hoodie.datasource.write.partitionpath.urlencode=true\n"
      "hoodie.datasource.write.drop.partition.columns=false\n",
      name.container, name.table, arrow::internal::crc32(0, qualified.data(), qualified.size()),
      layout.format == TableFormat::kCopyOnWrite ? kCopyOnWrite : kMergeOnRead, kSequenceField, kLatestWins, generator);
  if (!partitions.empty()) text += std::format("hoodie.table.partition.fields={}\n", absl::StrJoin(partitions, ","));
  if (!key.empty()) text += std::format("hoodie.table.recordkey.fields={}\n", absl::StrJoin(key, ","));
  return text;
}

}  // namespace freshet::hudi
