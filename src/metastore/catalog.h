#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "metastore/table.h"

namespace freshet::metastore {

using Tables = std::map<TableName, Table>;

/// What the registrar asks of a metastore. After kDisconnected it is of no more use. Not thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Those that exist.
  virtual Tables Get(const std::set<TableName>& names) = 0;
  /// Creates the database too, if need be.
  virtual void Create(const Table& table) = 0;
  /// The table's partitions get its columns too.
  virtual void Alter(const Table& table) = 0;
  /// As Alter, where a position in the list of columns may get any other type.
  virtual void Reshape(const Table& before, const Table& after) = 0;
  /// Deletes no data.
  virtual void Drop(const TableName& name) = 0;

  virtual std::set<std::string> Partitions(const TableName& table) = 0;
  /// Empty if there is no such partition.
  virtual std::string LocationOf(const TableName& table, const std::string& partition) = 0;
  /// Of a table that was read from here, as folders below `root`. Those that it has stay as they are.
  virtual void AddPartitions(const Table& table, const std::string& root, const std::set<std::string>& partitions) = 0;
};

}  // namespace freshet::metastore
