#pragma once

#include <stop_token>
#include <vector>

#include "metastore/catalog.h"
#include "metastore/connection.h"

namespace freshet::metastore {

/// Some tables of one database, few enough for one request.
struct NameBatch {
  std::string database;
  std::vector<std::string> tables;
};

/// Uses only the calls that every version from 2.3 to 4 has.
class Client final : public Catalog {
 public:
  /// `timeout` is for each reply, but for those to changes that touch all of a table's partitions.
  Client(const MetastoreUrl& url, Duration timeout, std::stop_token stop)
      : connection_(url, std::move(stop)), timeout_(timeout) {}

  /// Makes a request that needs the metastore's own database.
  void Probe();
  /// The requests that get these tables. Of many names, those that do not exist are left out.
  std::vector<NameBatch> Batches(const std::set<TableName>& names);
  std::vector<Table> Fetch(const NameBatch& batch);

  Tables Get(const std::set<TableName>& names) override;
  void Create(const Table& table) override;
  void Alter(const Table& table) override;
  void Reshape(const Table& before, const Table& after) override;
  void Drop(const TableName& name) override;
  std::set<std::string> Partitions(const TableName& table) override;
  std::string LocationOf(const TableName& table, const std::string& partition) override;
  void AddPartitions(const Table& table, const std::string& root, const std::set<std::string>& partitions) override;

 private:
  /// Returns an absent value for the exception numbered `harmless`.
  Value Call(const std::string& method, const Value& arguments, std::optional<FieldId> harmless = {});
  void EnsureDatabase(const std::string& database);
  void SendAlter(const Table& table, bool cascade);

  Connection connection_;
  Duration timeout_;
  std::set<std::string> databases_;
};

}  // namespace freshet::metastore
