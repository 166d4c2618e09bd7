#include "metastore/table.h"

#include "core/partitioning.h"

namespace freshet::metastore {
namespace {

// The field numbers of hive_metastore.thrift.
namespace table_field {
constexpr FieldId kName = 1, kDatabase = 2, kOwner = 3, kStorage = 7, kPartitionKeys = 8, kParameters = 9,
                  kOriginalText = 10, kExpandedText = 11, kType = 12;
}
namespace storage_field {
constexpr FieldId kColumns = 1, kLocation = 2, kInputFormat = 3, kOutputFormat = 4, kBucketCount = 6, kSerde = 7,
                  kBucketColumns = 8, kSortColumns = 9, kParameters = 10, kSkewFolders = 12;
}
namespace serde_field {
constexpr FieldId kLibrary = 2, kParameters = 3;
}
namespace column_field {
constexpr FieldId kName = 1, kType = 2, kComment = 3;
}
namespace partition_field {
constexpr FieldId kValues = 1, kDatabase = 2, kTable = 3, kStorage = 6, kParameters = 7;
}

std::vector<DeclaredColumn> DecodeColumns(const Value& list) {
  std::vector<DeclaredColumn> columns;
  for (const Value& column : list.items()) {
    columns.push_back({.name = column[column_field::kName].text(),
                       .type = column[column_field::kType].text(),
                       .comment = column[column_field::kComment].text()});
  }
  return columns;
}

/// Leaves a null string null.
void SetText(Value& record, FieldId id, const std::string& text) {
  if (record[id].text() != text) record.Edit(id) = Value::Text(text);
}

Value EncodeColumns(const std::vector<DeclaredColumn>& columns) {
  std::vector<Value> list;
  for (const DeclaredColumn& column : columns) {
    Value& encoded = list.emplace_back(Value::Struct());
    SetText(encoded, column_field::kName, column.name);
    SetText(encoded, column_field::kType, column.type);
    SetText(encoded, column_field::kComment, column.comment);
  }
  return Value::List(Value::Type::T_STRUCT, std::move(list));
}

std::string ValueOrEmpty(const TextMap& map, std::string_view key) {
  const auto found = map.find(std::string(key));
  return found == map.end() ? "" : found->second;
}

}  // namespace

Table Table::Decode(const Value& record) {
  const Value& storage = record[table_field::kStorage];
  const Value& serde = storage[storage_field::kSerde];
  return {.name = {record[table_field::kDatabase].text(), record[table_field::kName].text()},
          .type = record[table_field::kType].text(),
          .columns = DecodeColumns(storage[storage_field::kColumns]),
          .partition_columns = DecodeColumns(record[table_field::kPartitionKeys]),
          .location = storage[storage_field::kLocation].text(),
          .input_format = storage[storage_field::kInputFormat].text(),
          .output_format = storage[storage_field::kOutputFormat].text(),
          .serde = serde[serde_field::kLibrary].text(),
          .serde_parameters = serde[serde_field::kParameters].AsMap(),
          .parameters = record[table_field::kParameters].AsMap(),
          .query = record[table_field::kExpandedText].text(),
          .record = record};
}

Value Table::Encode() const {
  Value table = record;
  SetText(table, table_field::kName, name.table);
  SetText(table, table_field::kDatabase, name.container);
  SetText(table, table_field::kType, type);
  table.Edit(table_field::kPartitionKeys) = EncodeColumns(partition_columns);
  table.Edit(table_field::kParameters) = Value::Map(parameters);
  SetText(table, table_field::kOriginalText, query);
  SetText(table, table_field::kExpandedText, query);

  Value& storage = table.Edit(table_field::kStorage);
  storage.Edit(storage_field::kColumns) = EncodeColumns(columns);
  SetText(storage, storage_field::kLocation, location);
  SetText(storage, storage_field::kInputFormat, input_format);
  SetText(storage, storage_field::kOutputFormat, output_format);

  Value& serde_info = storage.Edit(storage_field::kSerde);
  SetText(serde_info, serde_field::kLibrary, serde);
  serde_info.Edit(serde_field::kParameters) = Value::Map(serde_parameters);
  return table;
}

Value Table::EncodeNew(const std::string& user) const {
  Value table = Encode();
  SetText(table, table_field::kOwner, user);
  Value& storage = table.Edit(table_field::kStorage);
  storage.Edit(storage_field::kBucketCount) = Value::Int32(-1);
  storage.Edit(storage_field::kBucketColumns) = Value::Texts({});
  storage.Edit(storage_field::kSortColumns) = Value::List(Value::Type::T_STRUCT, {});
  storage.Edit(storage_field::kParameters) = Value::Map({});
  return table;
}

Value Table::EncodePartition(const std::string& root, const std::string& folder) const {
  std::vector<std::string> values;
  for (const auto& value : PartitionValues(folder)) values.push_back(value.value_or(std::string(kNullPartitionValue)));
  Value storage = record[table_field::kStorage];
  SetText(storage, storage_field::kLocation, root + "/" + folder);
  return Value::Struct({{partition_field::kValues, Value::Texts(values)},
                        {partition_field::kDatabase, Value::Text(name.container)},
                        {partition_field::kTable, Value::Text(name.table)},
                        {partition_field::kStorage, storage},
                        {partition_field::kParameters, Value::Map({})}});
}

std::string Table::Parameter(std::string_view key) const { return ValueOrEmpty(parameters, key); }

std::string Table::SerdeParameter(std::string_view key) const { return ValueOrEmpty(serde_parameters, key); }

bool Table::IsBucketed() const { return !record[table_field::kStorage][storage_field::kBucketColumns].items().empty(); }

bool Table::HasSkewFolders() const { return record[table_field::kStorage][storage_field::kSkewFolders].number() != 0; }

const std::string& PartitionLocation(const Value& partition) {
  return partition[partition_field::kStorage][storage_field::kLocation].text();
}

}  // namespace freshet::metastore
