#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "metastore/table.h"

/// Spark keeps a table's schema in its parameters, as JSON, and trusts that above the metastore's columns.
namespace freshet::metastore {

inline constexpr std::string_view kSparkProvider = "spark.sql.sources.provider";

/// The columns, with the partition columns last. Nothing if there is no such schema, or it is damaged.
std::optional<std::vector<DeclaredColumn>> ReadSparkSchema(const Table& table);

void WriteSparkSchema(Table& table, const std::vector<DeclaredColumn>& columns,
                      const std::vector<DeclaredColumn>& partition_columns);

/// Adds columns before the partition columns, and keeps all else. Does nothing if there is no such schema.
void ExtendSparkSchema(Table& table, const std::vector<DeclaredColumn>& added);

}  // namespace freshet::metastore
