#include "hudi/existing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arrow/type.h>

#include <algorithm>
#include <format>
#include <set>

#include "hudi/properties.h"
#include "hudi/table_reader.h"

namespace freshet::hudi {
namespace {

bool HasUnfinishedWork(const lake::Path& table) {
  std::set<std::string> begun;
  for (const std::string& name : lake::ListNames(MetaFolder(table))) {
    if (name.ends_with(".requested") || name.ends_with(".inflight")) begun.insert(name.substr(0, name.find('.')));
  }
  for (const TimelineEntry& entry : ReadTimeline(MetaFolder(table)).completed) begun.erase(entry.instant);
  return !begun.empty();
}

std::string FindRefusal(const lake::Path& table, Properties& properties) {
  if (properties["hoodie.table.version"] != "6")
    return std::format("has Hudi table version {}, and Freshet writes version 6", properties["hoodie.table.version"]);
  if (!properties["hoodie.table.metadata.partitions"].empty())
    return "has a metadata table, which Freshet would leave stale";
  if (properties["hoodie.populate.meta.fields"] == "false") return "has no meta fields";
  if (const std::string& files = properties["hoodie.table.base.file.format"]; !files.empty() && files != "PARQUET")
    return "has base files that are not Parquet";
  if (HasUnfinishedWork(table)) return "has a write or a table service under way";
  return "";
}

std::vector<std::string> NamesIn(const std::string& list) {
  return absl::StrSplit(absl::AsciiStrToLower(list), ',', absl::SkipEmpty());
}

}  // namespace

std::optional<ForeignTable> InspectForeignTable(const lake::Path& table) {
  if (!lake::Exists(PropertiesPath(table))) return std::nullopt;
  Properties properties = ReadProperties(table);
  ForeignTable found;
  TableDefinition& definition = found.definition;
  definition.format = FormatOf(properties);
  definition.key = NamesIn(properties["hoodie.table.recordkey.fields"]);
  for (std::string& name : NamesIn(properties["hoodie.table.partition.fields"]))
    definition.partition_columns.push_back({.name = std::move(name), .type = "string"});
  definition.refusal = FindRefusal(table, properties);
  if (!definition.refusal.empty()) return found;
  if (ReadTimeline(MetaFolder(table)).completed.empty() && properties["hoodie.table.create.schema"].empty())
    return found;

  const TableReader reader(table, /*only_lists=*/true);
  found.has_rows = !reader.slices().empty();
  for (const auto& field : reader.schema()->fields()) {
    const DeclaredColumn column{.name = absl::AsciiStrToLower(field->name()), .type = SqlTypeName(*field->type())};
    const auto partition = std::ranges::find(definition.partition_columns, column.name, &DeclaredColumn::name);
    if (partition != definition.partition_columns.end()) {
      *partition = column;
    } else if (!column.name.starts_with("_hoodie_")) {
      definition.columns.push_back(column);
    }
  }
  return found;
}

}  // namespace freshet::hudi
