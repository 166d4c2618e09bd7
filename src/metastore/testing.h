#pragma once

#include <algorithm>
#include <format>
#include <functional>

#include "core/registry.h"
#include "metastore/catalog.h"

namespace freshet::metastore {

/// What a metastore holds, for tests.
struct FakeMetastore {
  Tables tables;
  /// Each table's partitions, with their locations.
  std::map<TableName, TextMap> partitions;
  /// The requests that changed something, such as "create orders".
  std::vector<std::string> changes;
  /// Told of each request before it is served. It may throw.
  std::function<void(const std::string&)> on_request = [](const std::string&) {};
};

class FakeCatalog final : public Catalog {
 public:
  explicit FakeCatalog(FakeMetastore& store) : store_(store) {}

  Tables Get(const std::set<TableName>& names) override {
    Tables found;
    for (const TableName& name : names) {
      store_.on_request("get " + name.table);
      if (store_.tables.contains(name)) found[name] = store_.tables[name];
    }
    return found;
  }
  void Create(const Table& table) override { Store("create", table); }
  void Alter(const Table& table) override { Store("alter", table); }
  void Reshape(const Table& /*before*/, const Table& after) override { Store("reshape", after); }
  void Drop(const TableName& name) override {
    Note("drop " + name.table);
    store_.tables.erase(name);
    store_.partitions.erase(name);
  }
  std::set<std::string> Partitions(const TableName& table) override {
    std::set<std::string> names;
    for (const auto& [name, location] : store_.partitions[table]) names.insert(name);
    return names;
  }
  std::string LocationOf(const TableName& table, const std::string& partition) override {
    return store_.partitions[table].contains(partition) ? store_.partitions[table][partition] : "";
  }
  void AddPartitions(const Table& table, const std::string& root, const std::set<std::string>& partitions) override {
    if (!partitions.empty()) Note("partition " + table.name.table);
    for (const std::string& partition : partitions) {
      store_.partitions[table.name].emplace(partition, std::format("{}/{}", root, partition));
    }
  }

 private:
  void Note(const std::string& change) {
    store_.on_request(change);
    store_.changes.push_back(change);
  }
  void Store(const std::string& verb, const Table& table) {
    Note(verb + " " + table.name.table);
    store_.tables[table.name] = Table::Decode(table.Encode());
  }

  FakeMetastore& store_;
};

inline TableName InShop(std::string table) { return {"shop", std::move(table)}; }

/// A table that is partitioned by `dt`, and whose folder holds the partitions `in_lake`.
inline Registration Partitioned(const std::string& table, TableFormat format, std::set<std::string> in_lake = {}) {
  return {.table = {.name = InShop(table),
                    .format = format,
                    .columns = {{"id", "int"}, {"_sequence_id_", "bigint"}},
                    .partition_columns = {{"dt", "string"}},
                    .key = format == TableFormat::kHive ? std::vector<std::string>() : std::vector<std::string>{"id"},
                    .location = "s3a://lake/" + table},
          .find_partitions = [in_lake = std::move(in_lake)](const std::set<std::string>& registered) {
            std::set<std::string> others;
            std::ranges::set_difference(in_lake, registered, std::inserter(others, others.end()));
            return others;
          }};
}

}  // namespace freshet::metastore
