#include "hive/existing.h"

#include <absl/strings/ascii.h>
#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "lake/parquet_reader.h"

namespace freshet::hive {

std::optional<TableDefinition> InspectForeignFiles(const lake::Path& table) {
  auto files = lake::ListFiles(table) |
               std::views::transform([](const std::string& name) { return std::filesystem::path(name); }) |
               std::views::filter([](const auto& file) { return !lake::IsHidden(file.filename().native()); });
  if (files.empty()) return std::nullopt;
  // The last partition is the likeliest to have every column.
  const std::filesystem::path file = std::ranges::max(files);
  TableDefinition definition;
  for (const std::string folder : file.parent_path()) {
    if (!folder.contains('=')) definition.refusal = "has folders that are not named column=value";
    definition.partition_columns.push_back(
        {.name = absl::AsciiStrToLower(folder.substr(0, folder.find('='))), .type = "string"});
  }
  try {
    const auto schema = lake::ParquetReader(lake::OpenFile(table / file.native())).Schema();
    for (const auto& field : schema->fields()) {
      const DeclaredColumn column{.name = absl::AsciiStrToLower(field->name()), .type = SqlTypeName(*field->type())};
      if (!std::ranges::contains(definition.partition_columns, column.name, &DeclaredColumn::name))
        definition.columns.push_back(column);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDamaged) throw;
    definition.refusal = "holds files that Freshet did not write, and that are not Parquet";
  }
  return definition;
}

}  // namespace freshet::hive
