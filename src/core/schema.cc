#include "core/schema.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

namespace freshet {

std::shared_ptr<arrow::DataType> TimestampType() { return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"); }

std::shared_ptr<arrow::DataType> ListOf(std::shared_ptr<arrow::DataType> element) {
  return arrow::list(arrow::field("element", std::move(element)));
}

std::string SqlTypeName(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return "boolean";
    case arrow::Type::INT8:
      return "tinyint";
    case arrow::Type::INT16:
      return "smallint";
    case arrow::Type::INT32:
      return "int";
    case arrow::Type::INT64:
      return "bigint";
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return std::format("decimal({},{})", decimal.precision(), decimal.scale());
    }
    case arrow::Type::DATE32:
      return "date";
    case arrow::Type::TIMESTAMP:
      return "timestamp";
    case arrow::Type::LARGE_STRING:
    case arrow::Type::STRING_VIEW:
      return "string";
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::BINARY_VIEW:
      return "binary";
    case arrow::Type::DICTIONARY:
      return SqlTypeName(*static_cast<const arrow::DictionaryType&>(type).value_type());
    case arrow::Type::LARGE_LIST:
    case arrow::Type::LIST:
      return std::format("array<{}>", SqlTypeName(*type.field(0)->type()));
    default:
      return type.ToString();
  }
}

std::shared_ptr<arrow::Schema> TableSchema::RowSchema() const {
  arrow::FieldVector fields;
  for (const Column& column : columns) {
    const bool renamed = !column.source_name.empty() && column.source_name != column.name;
    fields.push_back(arrow::field(column.name, column.type,
                                  renamed ? arrow::key_value_metadata({"comment"}, {column.source_name}) : nullptr));
  }
  fields.push_back(arrow::field(std::string(kSequenceField), arrow::int64()));
  fields.push_back(arrow::field(std::string(kOperationField), arrow::utf8()));
  fields.push_back(arrow::field(std::string(kExecuteTimeField), TimestampType()));
  fields.push_back(arrow::field(std::string(kOriginalValuesField), arrow::utf8()));
  return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::Schema> TableSchema::LogSchema() const {
  arrow::FieldVector fields = RowSchema()->fields();
  for (const std::string_view name : {kBeforeImageField, kAfterImageField})
    fields.push_back(arrow::field(std::string(name), arrow::utf8()));
  return arrow::schema(std::move(fields));
}

std::vector<std::string> TableSchema::KeyNames() const {
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const std::size_t index : key) names.push_back(columns[index].name);
  return names;
}

std::optional<std::size_t> TableSchema::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? std::nullopt : std::optional<std::size_t>(found - columns.begin());
}

bool Column::Matches(const Column& other) const {
  return name == other.name && Origin() == other.Origin() && type->Equals(*other.type);
}

bool TableSchema::Covers(const TableSchema& other) const {
  auto wanted = other.columns.begin();
  for (const Column& column : columns) {
    if (wanted != other.columns.end() && column.Matches(*wanted)) ++wanted;
  }
  return wanted == other.columns.end() && KeyNames() == other.KeyNames();
}

void to_json(nlohmann::json& json, const TableName& name) {
  json = nlohmann::json::array({name.container, name.table});
}

void from_json(const nlohmann::json& json, TableName& name) { name = {.container = json.at(0), .table = json.at(1)}; }

}  // namespace freshet
