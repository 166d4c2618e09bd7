#pragma once

#include <optional>

#include "core/table_definition.h"
#include "lake/files.h"

namespace freshet::hive {

/// The table that another program's files make up, going by one of them. Empty if readers would find no file.
std::optional<TableDefinition> InspectForeignFiles(const lake::Path& table);

}  // namespace freshet::hive
