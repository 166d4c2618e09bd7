#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "core/table_definition.h"
#include "core/time.h"

namespace freshet {

struct Registration {
  /// Its location is set.
  TableDefinition table;
  /// Someone else declared it. It only ever gains partitions, and the columns of `table` that it lacks.
  bool is_existing = false;
  std::optional<ViewDefinition> view{};
  /// Given the partitions that are registered, names the others that the lake has. It may be slow and may throw.
  std::function<std::set<std::string>(const std::set<std::string>&)> find_partitions{};
};

/// Makes tables known by name to other engines. Calls return at once and never fail: the work is done in the
/// background, in order for each table, and tried again until it succeeds. Thread-safe.
///
/// A partition is its folder below the table's, such as `yyyy=2027/mm=01`.
class Registry {
 public:
  virtual ~Registry() = default;

  virtual void Register(Registration registration) = 0;
  /// Of a registered table. Those that it has been given before cost nothing.
  virtual void AddPartitions(const TableName& table, const std::set<std::string>& partitions) = 0;
  /// Removes the names that this task registered for the table, and never any data.
  virtual void Unregister(const TableName& table) = 0;

  /// Tries what is outstanding now, and returns once all of it is done or has failed once more.
  virtual void Flush() = 0;
  /// Why registration is behind, with the remedy. Empty if it is not.
  [[nodiscard]] virtual std::string Trouble() const = 0;
};

}  // namespace freshet
