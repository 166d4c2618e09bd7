#include "metastore/describe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <format>

#include "hudi/meta_columns.h"
#include "metastore/spark_schema.h"

namespace freshet::metastore {
namespace {

/// Empty for a table in Hive's own format.
std::string ProviderOf(const Table& table) {
  const std::string provider = absl::AsciiStrToLower(table.Parameter(kSparkProvider));
  return provider == "hive" ? "" : provider;
}

bool IsHudi(const Table& table) {
  const std::string provider = ProviderOf(table);
  return provider == "hudi" || provider == "org.apache.hudi" || table.input_format.starts_with("org.apache.hudi.");
}

bool IsTrue(const std::string& parameter) { return absl::EqualsIgnoreCase(parameter, "true"); }

/// Spark puts a table's OPTIONS with the serde, and its TBLPROPERTIES with the table.
std::string Option(const Table& table, std::initializer_list<std::string_view> keys) {
  for (const TextMap* options : {&table.parameters, &table.serde_parameters}) {
    for (const auto& [key, value] : *options) {
      if (std::ranges::any_of(keys, [&](auto each) { return absl::EqualsIgnoreCase(key, each); })) return value;
    }
  }
  return "";
}

TableFormat FormatOf(const Table& table) {
  if (!IsHudi(table)) return TableFormat::kHive;
  const std::string type =
      absl::AsciiStrToLower(Option(table, {kHudiType, "hoodie.table.type", "hoodie.datasource.write.table.type"}));
  const bool merges = type == "mor" || type == "merge_on_read" || table.input_format.contains("Realtime") ||
                      IsTrue(table.SerdeParameter(kHudiReadsBaseFiles));
  return merges ? TableFormat::kMergeOnRead : TableFormat::kCopyOnWrite;
}

std::string FormatRefusal(const Table& table) {
  const std::string provider = ProviderOf(table);
  const std::string handler = table.Parameter("storage_handler");
  if (absl::EqualsIgnoreCase(table.Parameter("table_type"), "iceberg") || provider == "iceberg") {
    return "is an Iceberg table";
  }
  if (provider == "delta") return "is a Delta Lake table";
  if (!handler.empty()) return std::format("is kept by the storage handler {}", handler);
  if (IsHudi(table) || provider == "parquet") return "";
  if (!provider.empty()) return std::format("is stored as {}, not as Parquet", provider);
  if (!table.input_format.contains("Parquet") || !table.serde.contains("Parquet")) {
    return std::format("is stored with {}, not as Parquet",
                       table.input_format.substr(table.input_format.rfind('.') + 1));
  }
  return "";
}

std::string RefusalOf(const Table& table) {
  if (table.type.ends_with("VIEW")) return "is a view";
  if (const std::string of = table.Parameter(kTableMark); !of.empty() && of != table.name.table) {
    return std::format("is another name of the table {}", of);
  }
  if (IsTrue(table.Parameter("transactional"))) return "is transactional (ACID)";
  if (std::string refusal = FormatRefusal(table); !refusal.empty()) return refusal;
  if (table.IsBucketed() || !table.Parameter("spark.sql.sources.schema.numBuckets").empty()) return "is bucketed";
  if (table.HasSkewFolders()) return "keeps skewed values in folders of their own";
  if (IsTrue(Option(table, {"parquet.column.index.access"}))) return "finds Parquet's columns by position, not by name";
  return "";
}

std::vector<DeclaredColumn> Normalised(std::vector<DeclaredColumn> columns) {
  for (DeclaredColumn& column : columns) {
    absl::AsciiStrToLower(&column.name);
    absl::AsciiStrToLower(&column.type);
    std::erase(column.type, ' ');
  }
  return columns;
}

}  // namespace

TableDefinition Describe(const Table& table) {
  TableDefinition definition{.name = table.name,
                             .format = FormatOf(table),
                             .columns = Normalised(table.columns),
                             .partition_columns = Normalised(table.partition_columns),
                             .location = table.location,
                             .comment = table.Parameter("comment"),
                             .refusal = RefusalOf(table),
                             .owner = table.Parameter(kTaskMark)};
  // Where Hive could not read one of Spark's tables, its record has stand-ins for the columns and the location.
  if (!ProviderOf(table).empty()) {
    if (const auto columns = ReadSparkSchema(table)) definition.columns = Normalised(*columns);
    if (std::string path = table.SerdeParameter(kSparkPath); !path.empty()) definition.location = std::move(path);
  }
  const bool is_hudi = definition.format != TableFormat::kHive;
  std::erase_if(definition.columns, [&](const DeclaredColumn& column) {
    return std::ranges::contains(definition.partition_columns, column.name, &DeclaredColumn::name) ||
           (is_hudi && std::ranges::contains(hudi::kMetaFields, column.name));
  });
  if (is_hudi) {
    const std::string key = absl::AsciiStrToLower(Option(table, {kHudiKey, "hoodie.datasource.write.recordkey.field"}));
    definition.key = absl::StrSplit(key, absl::ByAnyChar(", "), absl::SkipEmpty());
  }
  for (const auto& [key, value] : table.parameters) {
    if (!key.starts_with("spark.sql.") && !key.starts_with("freshet.")) definition.properties[key] = value;
  }
  return definition;
}

bool IsSameLocation(std::string_view one, std::string_view other) {
  static const RE2 kUrl("(?s)(?:([A-Za-z0-9]+):)?(?://([^/]*))?(.*?)/*");
  struct Parts {
    std::string scheme, authority, path;
  };
  const auto parse = [](std::string_view url) {
    Parts parts;
    RE2::FullMatch(url, kUrl, &parts.scheme, &parts.authority, &parts.path);
    if (parts.scheme == "s3a" || parts.scheme == "s3n") parts.scheme = "s3";
    return parts;
  };
  // The metastore fills in what a URL leaves to Hadoop's defaults.
  const auto agree = [](const std::string& a, const std::string& b) { return a.empty() || b.empty() || a == b; };
  const Parts a = parse(one);
  const Parts b = parse(other);
  return agree(a.scheme, b.scheme) && agree(a.authority, b.authority) && a.path == b.path;
}

}  // namespace freshet::metastore
