#pragma once

#include "metastore/table.h"

namespace freshet::metastore {

// The parameters that mark a table or view as a task's: the task, and the table that it is a name or view of.
inline constexpr std::string_view kTaskMark = "freshet.task";
inline constexpr std::string_view kTableMark = "freshet.table";

/// Set in the serde's parameters. Spark reads a table of its own from there.
inline constexpr std::string_view kSparkPath = "path";
inline constexpr std::string_view kHudiReadsBaseFiles = "hoodie.query.as.ro.table";
inline constexpr std::string_view kHudiKey = "primaryKey";
inline constexpr std::string_view kHudiType = "type";

/// What a record means to us, whoever made it.
TableDefinition Describe(const Table& table);

/// Whether two URLs name one folder, however the metastore has respelled them.
bool IsSameLocation(std::string_view one, std::string_view other);

}  // namespace freshet::metastore
