#pragma once

#include <optional>

#include "core/table_definition.h"
#include "lake/files.h"

namespace freshet::hudi {

/// A Hudi table that another program made.
struct ForeignTable {
  /// It has no columns if the table has not said what they are.
  TableDefinition definition;
  bool has_rows = false;
};

/// Empty if the folder holds no Hudi table.
std::optional<ForeignTable> InspectForeignTable(const lake::Path& table);

}  // namespace freshet::hudi
