#include "metastore/spark_schema.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>
#include <format>
#include <nlohmann/json.hpp>

namespace freshet::metastore {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kSchemaKey = "spark.sql.sources.schema";
/// The most that a parameter holds in an older metastore.
constexpr std::size_t kPieceSize = 4000;

struct Spelling {
  std::string_view hive;
  std::string_view spark;
};
constexpr std::array<Spelling, 4> kSpellings{
    {{"tinyint", "byte"}, {"smallint", "short"}, {"int", "integer"}, {"bigint", "long"}}};

/// What is between the angle brackets of `kind<...>`, split at its own commas. Empty for another type.
std::vector<std::string_view> TypeArguments(std::string_view type, std::string_view kind) {
  if (!absl::ConsumePrefix(&type, kind) || !absl::ConsumePrefix(&type, "<") || !absl::ConsumeSuffix(&type, ">"))
    return {};
  std::vector<std::string_view> arguments;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < type.size(); ++i) {
    if (type[i] == '<' || type[i] == '(') ++depth;
    if (type[i] == '>' || type[i] == ')') --depth;
    if (type[i] != ',' || depth != 0) continue;
    arguments.push_back(type.substr(start, i - start));
    start = i + 1;
  }
  arguments.push_back(type.substr(start));
  return arguments;
}

Json SparkField(const DeclaredColumn& column);

Json SparkType(std::string_view type) {
  if (const auto of = TypeArguments(type, "array"); of.size() == 1) {
    return {{"type", "array"}, {"elementType", SparkType(of[0])}, {"containsNull", true}};
  }
  if (const auto of = TypeArguments(type, "map"); of.size() == 2) {
    return {
        {"type", "map"}, {"keyType", SparkType(of[0])}, {"valueType", SparkType(of[1])}, {"valueContainsNull", true}};
  }
  if (const auto of = TypeArguments(type, "struct"); !of.empty()) {
    Json fields = Json::array();
    for (const std::string_view field : of) {
      const std::size_t colon = field.find(':');
      fields.push_back(SparkField({std::string(field.substr(0, colon)), std::string(field.substr(colon + 1))}));
    }
    return {{"type", "struct"}, {"fields", fields}};
  }
  const auto* const spelling = std::ranges::find(kSpellings, type, &Spelling::hive);
  return spelling == kSpellings.end() ? type : spelling->spark;
}

Json SparkField(const DeclaredColumn& column) {
  Json metadata = Json::object();
  if (!column.comment.empty()) metadata["comment"] = column.comment;
  return {{"name", column.name}, {"type", SparkType(column.type)}, {"nullable", true}, {"metadata", metadata}};
}

DeclaredColumn HiveColumn(const Json& field);

std::string HiveType(const Json& type) {
  if (type.is_string()) {
    const auto name = type.get<std::string>();
    const auto* const spelling = std::ranges::find(kSpellings, name, &Spelling::spark);
    return spelling == kSpellings.end() ? name : std::string(spelling->hive);
  }
  const auto kind = type.at("type").get<std::string>();
  if (kind == "array") return std::format("array<{}>", HiveType(type.at("elementType")));
  if (kind == "map") return std::format("map<{},{}>", HiveType(type.at("keyType")), HiveType(type.at("valueType")));
  if (kind == "udt") return HiveType(type.at("sqlType"));
  std::vector<std::string> fields;
  for (const Json& field : type.at("fields")) {
    const DeclaredColumn column = HiveColumn(field);
    fields.push_back(column.name + ":" + column.type);
  }
  return std::format("struct<{}>", absl::StrJoin(fields, ","));
}

DeclaredColumn HiveColumn(const Json& field) {
  const Json metadata = field.value("metadata", Json::object());
  return {.name = absl::AsciiStrToLower(field.at("name").get<std::string>()),
          .type = metadata.value("__CHAR_VARCHAR_TYPE_STRING", HiveType(field.at("type"))),
          .comment = metadata.value("comment", "")};
}

std::string PieceKey(std::size_t index) { return std::format("{}.part.{}", kSchemaKey, index); }

Json LoadSchema(const Table& table) {
  std::string text = table.Parameter(kSchemaKey);
  if (text.empty()) {
    for (std::size_t i = 0; table.parameters.contains(PieceKey(i)); ++i) text += table.Parameter(PieceKey(i));
  }
  return Json::parse(text);
}

void StoreSchema(Table& table, const Json& schema) {
  table.parameters.erase(std::string(kSchemaKey));
  for (std::size_t i = 0; table.parameters.contains(PieceKey(i)); ++i) table.parameters.erase(PieceKey(i));
  // In ASCII, so that it can be cut anywhere and suits a database of any encoding.
  const std::string text = schema.dump(-1, ' ', true, Json::error_handler_t::replace);
  std::size_t count = 0;
  for (; count * kPieceSize < text.size(); ++count) {
    table.parameters[PieceKey(count)] = text.substr(count * kPieceSize, kPieceSize);
  }
  table.parameters[std::format("{}.numParts", kSchemaKey)] = std::to_string(count);
}

}  // namespace

std::optional<std::vector<DeclaredColumn>> ReadSparkSchema(const Table& table) {
  try {
    const Json schema = LoadSchema(table);
    std::vector<DeclaredColumn> columns;
    for (const Json& field : schema.at("fields")) columns.push_back(HiveColumn(field));
    return columns;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void WriteSparkSchema(Table& table, const std::vector<DeclaredColumn>& columns,
                      const std::vector<DeclaredColumn>& partition_columns) {
  Json fields = Json::array();
  for (const DeclaredColumn& column : columns) fields.push_back(SparkField(column));
  for (std::size_t i = 0; i < partition_columns.size(); ++i) {
    fields.push_back(SparkField(partition_columns[i]));
    table.parameters[std::format("{}.partCol.{}", kSchemaKey, i)] = partition_columns[i].name;
    table.parameters[std::format("{}.numPartCols", kSchemaKey)] = std::to_string(i + 1);
  }
  StoreSchema(table, {{"type", "struct"}, {"fields", fields}});
}

void ExtendSparkSchema(Table& table, const std::vector<DeclaredColumn>& added) {
  const auto present = ReadSparkSchema(table);
  if (!present) return;
  const auto end =
      std::ranges::find_first_of(*present, table.partition_columns, {}, &DeclaredColumn::name, &DeclaredColumn::name);
  auto position = end - present->begin();
  Json schema = LoadSchema(table);
  Json& fields = schema["fields"];
  for (const DeclaredColumn& column : added) {
    if (std::ranges::contains(*present, column.name, &DeclaredColumn::name)) continue;
    fields.insert(fields.begin() + position++, SparkField(column));
  }
  if (fields.size() > present->size()) StoreSchema(table, schema);
}

}  // namespace freshet::metastore
