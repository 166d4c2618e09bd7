#pragma once

#include <map>
#include <string>

#include "core/table_layout.h"
#include "lake/files.h"

namespace freshet::hudi {

/// The content of `hoodie.properties`.
using Properties = std::map<std::string, std::string>;

inline constexpr std::string_view kCopyOnWrite = "COPY_ON_WRITE";
inline constexpr std::string_view kMergeOnRead = "MERGE_ON_READ";

lake::Path MetaFolder(const lake::Path& table);
lake::Path PropertiesPath(const lake::Path& table);

inline TableFormat FormatOf(Properties& properties) {
  return properties["hoodie.table.type"] == kMergeOnRead ? TableFormat::kMergeOnRead : TableFormat::kCopyOnWrite;
}

Properties ReadProperties(const lake::Path& table);

/// Throws for a table whose version or way of merging we do not know.
void RequireMergeable(const lake::Path& table, Properties& properties);

std::string FormatProperties(const TableName& name, const TableLayout& layout, const TableSchema& schema);

}  // namespace freshet::hudi
