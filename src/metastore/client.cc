#include "metastore/client.h"

#include <algorithm>
#include <ranges>

namespace freshet::metastore {
namespace {

constexpr std::size_t kRecordsPerCall = 100;
/// For more names than this, listing a database costs less than asking for tables that it lacks.
constexpr std::size_t kFewNames = 16;
constexpr Duration kWholeTableTimeout = std::chrono::minutes(10);
/// Without this capability, one insert-only table fails a whole request.
constexpr std::int32_t kKnowsInsertOnlyTables = 2;
/// Sizes that the metastore worked out would soon be stale, and Spark chooses what to broadcast by them.
constexpr std::string_view kNoStatistics = "DO_NOT_UPDATE_STATS";

Value AboutTable(const TableName& name, std::initializer_list<std::pair<FieldId, Value>> others) {
  Value arguments = Value::Struct({{1, Value::Text(name.container)}, {2, Value::Text(name.table)}});
  for (const auto& [id, value] : others) arguments.Edit(id) = value;
  return arguments;
}

}  // namespace

Value Client::Call(const std::string& method, const Value& arguments, std::optional<FieldId> harmless) {
  try {
    return connection_.Call(method, arguments, timeout_);
  } catch (const Refusal& refusal) {
    if (refusal.exception() != harmless) throw;
    return {};
  }
}

void Client::Probe() { Call("get_databases", Value::Struct({{1, Value::Text("default")}})); }

std::vector<NameBatch> Client::Batches(const std::set<TableName>& names) {
  std::map<std::string, std::vector<std::string>> by_database;
  for (const TableName& name : names) by_database[name.container].push_back(name.table);

  std::vector<NameBatch> batches;
  for (auto& [database, tables] : by_database) {
    if (tables.size() > kFewNames) {
      auto present = Call("get_all_tables", Value::Struct({{1, Value::Text(database)}})).AsTexts();
      std::ranges::sort(present);
      std::erase_if(tables, [&](const std::string& table) { return !std::ranges::binary_search(present, table); });
    }
    for (const auto some : tables | std::views::chunk(kRecordsPerCall)) {
      batches.push_back({database, {some.begin(), some.end()}});
    }
  }
  return batches;
}

std::vector<Table> Client::Fetch(const NameBatch& batch) {
  constexpr FieldId kUnknownDatabase = 3;
  const Value capabilities = Value::List(Value::Type::T_I32, {Value::Int32(kKnowsInsertOnlyTables)});
  const Value request = Value::Struct(
      {{1, Value::Text(batch.database)}, {2, Value::Texts(batch.tables)}, {3, Value::Struct({{1, capabilities}})}});
  const Value result = Call("get_table_objects_by_name_req", Value::Struct({{1, request}}), kUnknownDatabase);
  std::vector<Table> tables;
  for (const Value& record : result[1].items()) tables.push_back(Table::Decode(record));
  return tables;
}

Tables Client::Get(const std::set<TableName>& names) {
  Tables tables;
  for (const NameBatch& batch : Batches(names)) {
    for (Table& table : Fetch(batch)) tables[table.name] = std::move(table);
  }
  return tables;
}

void Client::EnsureDatabase(const std::string& database) {
  constexpr FieldId kNoSuchObject = 1;
  constexpr FieldId kAlreadyExists = 1;
  constexpr std::int32_t kOwnedByUser = 1;
  if (databases_.contains(database)) return;
  const Value name = Value::Text(database);
  if (Call("get_database", Value::Struct({{1, name}}), kNoSuchObject).is_absent()) {
    // Its folder is the metastore's default and not ours, since DROP DATABASE deletes that folder.
    const Value record = Value::Struct(
        {{1, name}, {4, Value::Map({})}, {6, Value::Text(connection_.user())}, {7, Value::Int32(kOwnedByUser)}});
    Call("create_database", Value::Struct({{1, record}}), kAlreadyExists);
  }
  databases_.insert(database);
}

void Client::Create(const Table& table) {
  EnsureDatabase(table.name.container);
  Table created = table;
  if (table.type != kVirtualView) created.parameters.emplace(kNoStatistics, "true");
  Call("create_table", Value::Struct({{1, created.EncodeNew(connection_.user())}}));
}

void Client::SendAlter(const Table& table, bool cascade) {
  const TextMap options{{"CASCADE", cascade ? "true" : "false"}, {std::string(kNoStatistics), "true"}};
  connection_.Call("alter_table_with_environment_context",
                   AboutTable(table.name, {{3, table.Encode()}, {4, Value::Struct({{1, Value::Map(options)}})}}),
                   kWholeTableTimeout);
}

void Client::Alter(const Table& table) { SendAlter(table, !table.partition_columns.empty()); }

// The metastore compares the types at each position, although Parquet's columns are found by name.
void Client::Reshape(const Table& before, const Table& after) {
  const Value no_check = Value::Struct(
      {{1, Value::Text("hive.metastore.disallow.incompatible.col.type.changes")}, {2, Value::Text("false")}});
  try {
    Call("setMetaConf", no_check);
  } catch (const Refusal&) {
    // Before version 3 a session cannot set that. But only the positions that both lists have are compared.
    Table shortened = before;
    const auto differs =
        std::ranges::mismatch(shortened.columns, after.columns, {}, &DeclaredColumn::type, &DeclaredColumn::type);
    shortened.columns.erase(differs.in1, shortened.columns.end());
    SendAlter(shortened, false);
  }
  Alter(after);
}

void Client::Drop(const TableName& name) {
  connection_.Call("drop_table", AboutTable(name, {{3, Value::Bool(false)}}), kWholeTableTimeout);
}

std::set<std::string> Client::Partitions(const TableName& table) {
  const auto names = Call("get_partition_names", AboutTable(table, {{3, Value::Int16(-1)}})).AsTexts();
  return {names.begin(), names.end()};
}

std::string Client::LocationOf(const TableName& table, const std::string& partition) {
  constexpr FieldId kNoSuchObject = 2;
  return PartitionLocation(
      Call("get_partition_by_name", AboutTable(table, {{3, Value::Text(partition)}}), kNoSuchObject));
}

void Client::AddPartitions(const Table& table, const std::string& root, const std::set<std::string>& partitions) {
  const std::pair<FieldId, Value> if_not_exists{4, Value::Bool(true)};
  const std::pair<FieldId, Value> no_result{5, Value::Bool(false)};
  for (const auto some : partitions | std::views::chunk(kRecordsPerCall)) {
    std::vector<Value> records;
    for (const std::string& partition : some) records.push_back(table.EncodePartition(root, partition));
    const Value list = Value::List(Value::Type::T_STRUCT, std::move(records));
    Call("add_partitions_req", Value::Struct({{1, AboutTable(table.name, {{3, list}, if_not_exists, no_result})}}));
  }
}

}  // namespace freshet::metastore
