#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/schema.h"

namespace freshet {

enum class TableFormat : std::uint8_t { kMergeOnRead, kCopyOnWrite, kHive };

struct DeclaredColumn {
  /// In lower case.
  std::string name;
  /// As Hive spells it, in lower case with no spaces.
  std::string type;
  std::string comment{};

  bool operator==(const DeclaredColumn&) const = default;
};

/// A table as DDL or a metastore declares it.
struct TableDefinition {
  /// DDL may leave the database empty.
  TableName name{};
  TableFormat format = TableFormat::kHive;
  /// With neither Hudi's meta columns nor the partition columns.
  std::vector<DeclaredColumn> columns{};
  std::vector<DeclaredColumn> partition_columns{};
  /// Hudi's record key.
  std::vector<std::string> key{};
  /// A URL, or empty for the default.
  std::string location{};
  std::string comment{};
  std::map<std::string, std::string> properties{};
  /// Why Freshet cannot write to it, if so. It completes the sentence "The table ...".
  std::string refusal{};
  /// The task that registered it, if any.
  std::string owner{};

  bool operator==(const TableDefinition&) const = default;
};

struct ViewDefinition {
  TableName name;
  std::vector<DeclaredColumn> columns;
  /// A SELECT that both Hive and Spark take, with qualified names.
  std::string query;

  bool operator==(const ViewDefinition&) const = default;
};

}  // namespace freshet
