#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/table_definition.h"
#include "metastore/wire.h"

namespace freshet::metastore {

inline constexpr std::string_view kExternalTable = "EXTERNAL_TABLE";
inline constexpr std::string_view kVirtualView = "VIRTUAL_VIEW";
inline constexpr std::string_view kNullPartitionValue = "__HIVE_DEFAULT_PARTITION__";

/// The metastore's record of a table or view.
struct Table {
  TableName name{};
  std::string type{};
  std::vector<DeclaredColumn> columns{};
  std::vector<DeclaredColumn> partition_columns{};
  std::string location{};
  std::string input_format{};
  std::string output_format{};
  std::string serde{};
  TextMap serde_parameters{};
  TextMap parameters{};
  std::string query{};
  /// The record as it was read. Whatever the members above leave out is sent back from here.
  Value record{};

  static Table Decode(const Value& record);
  [[nodiscard]] Value Encode() const;
  /// The record of a table that is yet to be created.
  [[nodiscard]] Value EncodeNew(const std::string& user) const;
  /// The record of the partition at `folder` below `root`.
  [[nodiscard]] Value EncodePartition(const std::string& root, const std::string& folder) const;

  /// Empty if it is not set.
  [[nodiscard]] std::string Parameter(std::string_view key) const;
  [[nodiscard]] std::string SerdeParameter(std::string_view key) const;
  [[nodiscard]] bool IsBucketed() const;
  [[nodiscard]] bool HasSkewFolders() const;

  bool operator==(const Table&) const = default;
};

/// The location in a partition's record.
const std::string& PartitionLocation(const Value& partition);

}  // namespace freshet::metastore
