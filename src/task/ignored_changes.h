#pragma once

#include <optional>

#include "core/checkpoint.h"

namespace freshet {

/// `table` as it is mirrored despite changes to columns that were ignored. `held` is its shape in the target, from
/// which dropped and modified columns take their types. Throws kSource if the key cannot be kept.
MappedTable KeepShape(MappedTable table, const IgnoredColumns& ignored, const std::optional<TableSchema>& held);

}  // namespace freshet
