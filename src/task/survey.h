#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/table_layout.h"

namespace freshet {

/// What a plan may ask of the target. It changes nothing.
class Survey {
 public:
  struct Declared {
    std::map<TableName, TableDefinition> tables;
    /// Why the metastore gave no answer.
    std::optional<Problem> trouble{};
  };

  struct Folder {
    /// Whether a task has claimed it.
    bool has_owner = false;
    /// A table in the layout's kind of format that another program made.
    std::optional<TableDefinition> foreign{};
    bool has_foreign_rows = false;
    /// Why the task may not write there.
    std::optional<Problem> conflict{};
  };

  virtual ~Survey() = default;

  /// Those that the metastore has, if there is one.
  virtual Declared FindDeclared(const std::vector<TableName>& names) = 0;

  /// Thread-safe.
  virtual Folder Inspect(const TableName& name, TableLayout layout) = 0;
};

}  // namespace freshet
