#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/cascade.h"
#include "core/change_buffer.h"
#include "core/target.h"

namespace freshet {

/// Tables that are copied and written together, since a cascade into one can go on into another.
/// Most families are one table.
struct Family {
  using TableFinder = std::function<TargetTable&(const std::string& source)>;

  std::vector<MappedTable> tables;
  /// Into its tables, and into tables that lie between them but are not mirrored.
  std::vector<Cascade> cascades{};

  [[nodiscard]] bool HasShards() const { return std::ranges::any_of(tables, &MappedTable::is_shard); }
  [[nodiscard]] bool Matches(const Family& other) const;

  /// All that a source decodes for it: its tables, and one for each cascade.
  [[nodiscard]] std::vector<MappedTable> Inputs() const;

  /// Moves its own changes out of `all`.
  Changes Extract(Changes& all) const;

  /// Replaces the changes to cascades with what they do to its tables.
  /// Throws kReplan if only a new copy can tell that, and leaves the tables' own changes.
  void Expand(Changes& changes, const TableFinder& find, MemoryBudget budget) const;
};

std::vector<Family> GroupIntoFamilies(const std::vector<MappedTable>& tables, const std::vector<Cascade>& cascades);

}  // namespace freshet
