#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/metastore_url.h"
#include "core/registry.h"

/// The Hive Metastore, of version 2.3 to 4.
namespace freshet::metastore {

/// Those of the tables that the metastore has. With none, it only tests the connection.
/// Throws kDisconnected within seconds if it is out of reach, and kStorage if it refuses us.
std::map<TableName, TableDefinition> FindTables(const MetastoreUrl& url, const std::vector<TableName>& names);

/// Makes no request yet. What it registers is marked as `task`'s. `stop` ends a Flush().
std::unique_ptr<Registry> OpenRegistry(MetastoreUrl url, std::string task, std::stop_token stop);

}  // namespace freshet::metastore
