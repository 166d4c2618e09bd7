#pragma once

#include <memory>

#include "core/change_batch.h"

namespace freshet {

/// Brings a source's rows from `MappedTable::decoded` into the target's shape. Cheap to copy, and thread-safe.
class Projection {
 public:
  explicit Projection(const MappedTable& table);

  /// A value that its target column cannot hold is kept as text, as a decoder would keep it.
  /// If the table hides such text from readers, that throws kSource instead.
  [[nodiscard]] ChangeBatch Apply(ChangeBatch changes) const;

 private:
  class Steps;

  /// Null if rows pass as they are.
  std::shared_ptr<const Steps> steps_;
};

}  // namespace freshet
