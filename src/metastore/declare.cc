#include "metastore/declare.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "hudi/meta_columns.h"
#include "metastore/describe.h"
#include "metastore/spark_schema.h"

namespace freshet::metastore {
namespace {

constexpr std::string_view kParquetInput = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat";
constexpr std::string_view kParquetOutput = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat";
constexpr std::string_view kParquetSerde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
constexpr std::string_view kHudiBaseInput = "org.apache.hudi.hadoop.HoodieParquetInputFormat";
constexpr std::string_view kHudiMergingInput = "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat";
constexpr std::string_view kHudiListsByPrefix =
    "hoodie.datasource.read.file.index.listing.partition-path-prefix.analysis.enabled";

/// The location as we gave it, since the metastore respells its own copy.
constexpr std::string_view kLocationMark = "freshet.location";

TableName Suffixed(const TableName& name, const std::string& suffix) { return {name.container, name.table + suffix}; }

/// With comments cut to what the metastore's database holds.
std::vector<DeclaredColumn> Storable(std::vector<DeclaredColumn> columns) {
  constexpr std::size_t kLongestComment = 255;
  for (DeclaredColumn& column : columns) {
    if (column.comment.size() <= kLongestComment) continue;
    std::size_t size = kLongestComment;
    while (size > 0 && (column.comment[size] & 0xC0) == 0x80) --size;
    column.comment.resize(size);
  }
  return columns;
}

Table ParquetTable(const TableDefinition& definition) {
  Table table{.name = definition.name,
              .type = std::string(kExternalTable),
              .columns = Storable(definition.columns),
              .partition_columns = Storable(definition.partition_columns),
              .location = definition.location,
              .input_format = std::string(kParquetInput),
              .output_format = std::string(kParquetOutput),
              .serde = std::string(kParquetSerde),
              .serde_parameters = {{"serialization.format", "1"}},
              .parameters = definition.properties};
  table.parameters["EXTERNAL"] = "TRUE";
  if (!definition.comment.empty()) table.parameters["comment"] = definition.comment;
  return table;
}

Table HudiTable(const TableDefinition& definition, const std::string& suffix) {
  const bool merges = definition.format == TableFormat::kMergeOnRead;
  const bool skips_logs = suffix == "_ro";
  Table table = ParquetTable(definition);
  table.name = Suffixed(definition.name, suffix);
  table.input_format = merges && !skips_logs ? kHudiMergingInput : kHudiBaseInput;
  table.serde_parameters.emplace(kSparkPath, definition.location);
  table.serde_parameters.emplace(kHudiReadsBaseFiles, skips_logs ? "true" : "false");
  table.parameters[std::string(kSparkProvider)] = "hudi";
  table.parameters[std::string(kHudiType)] = merges ? "mor" : "cow";
  if (!definition.key.empty()) table.parameters[std::string(kHudiKey)] = absl::StrJoin(definition.key, ",");

  auto position = table.columns.begin();
  for (const std::string_view field : hudi::kMetaFields) {
    position = table.columns.insert(position, {std::string(field), "string"}) + 1;
  }
  WriteSparkSchema(table, table.columns, table.partition_columns);
  return table;
}

Table View(const ViewDefinition& view) {
  // Nothing reads with these formats, but Hive's own views name them and clients expect some.
  return {.name = view.name,
          .type = std::string(kVirtualView),
          .columns = Storable(view.columns),
          .input_format = "org.apache.hadoop.mapred.SequenceFileInputFormat",
          .output_format = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
          .query = view.query};
}

}  // namespace

std::vector<Table> Declare(const Registration& registration, const std::string& task) {
  const TableDefinition& definition = registration.table;
  std::vector<Table> tables{definition.format == TableFormat::kHive ? ParquetTable(definition)
                                                                    : HudiTable(definition, "")};
  if (definition.format == TableFormat::kMergeOnRead) {
    // A property such as external.table.purge would let DROP TABLE of another name delete the table's files.
    TableDefinition alias = definition;
    alias.properties.clear();
    for (const char* suffix : {"_ro", "_rt"}) tables.push_back(HudiTable(alias, suffix));
  }
  if (registration.view) tables.push_back(View(*registration.view));
  for (Table& table : tables) {
    if (registration.is_existing && table.type != kVirtualView) continue;
    table.parameters[std::string(kTaskMark)] = task;
    table.parameters[std::string(kTableMark)] = definition.name.table;
    if (!table.location.empty()) table.parameters[std::string(kLocationMark)] = table.location;
  }
  return tables;
}

std::set<TableName> PossibleNames(const TableName& table) {
  return {table, Suffixed(table, "_ro"), Suffixed(table, "_rt"), Suffixed(table, "_current")};
}

bool CanBecome(const Table& present, const Table& wanted) {
  const auto is_alike = [](const DeclaredColumn& a, const DeclaredColumn& b) {
    return a.name == b.name && a.type == b.type;
  };
  return present.type == wanted.type && present.input_format == wanted.input_format &&
         present.Parameter(kLocationMark) == wanted.Parameter(kLocationMark) &&
         std::ranges::equal(present.partition_columns, wanted.partition_columns, is_alike);
}

Table Updated(Table present, const Table& wanted) {
  const auto before = std::exchange(present.columns, wanted.columns);
  for (DeclaredColumn& column : present.columns) {
    const auto same = std::ranges::find(before, column.name, &DeclaredColumn::name);
    if (column.comment.empty() && same != before.end()) column.comment = same->comment;
  }
  present.query = wanted.query;
  std::erase_if(present.parameters, [](const auto& parameter) {
    return parameter.first.starts_with("spark.sql.sources.") || parameter.first == kHudiKey;
  });
  for (const auto& [key, value] : wanted.parameters) present.parameters[key] = value;
  for (const auto& [key, value] : wanted.serde_parameters) present.serde_parameters[key] = value;
  return present;
}

// Hudi 1.0 in Spark fails on a filter of partitions once one of them is NULL, unless it lists them all first. That is
// slower, so only such tables ask for it.
Table ReadiedFor(Table present, const std::set<std::string>& partitions) {
  const auto has_null = [](const std::string& partition) { return partition.contains(kNullPartitionValue); };
  if (present.Parameter(kSparkProvider) == "hudi" && std::ranges::any_of(partitions, has_null)) {
    present.serde_parameters.emplace(kHudiListsByPrefix, "false");
  }
  return present;
}

Table Extended(Table present, const std::vector<DeclaredColumn>& columns) {
  const TableDefinition has = Describe(present);
  std::vector<DeclaredColumn> added = Storable(columns);
  std::erase_if(added, [&](const DeclaredColumn& column) {
    return std::ranges::contains(has.columns, column.name, &DeclaredColumn::name) ||
           std::ranges::contains(has.partition_columns, column.name, &DeclaredColumn::name);
  });
  ExtendSparkSchema(present, added);
  // Any other serde belongs to a table that only Spark reads, whose columns here are a stand-in.
  if (!present.serde.contains("Parquet")) return present;
  for (const DeclaredColumn& column : added) {
    if (!std::ranges::contains(present.columns, column.name, &DeclaredColumn::name)) present.columns.push_back(column);
  }
  return present;
}

}  // namespace freshet::metastore
