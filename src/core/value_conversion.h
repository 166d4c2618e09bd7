#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "core/schema.h"

namespace freshet {

/// By row, the text of each value of a column that holds a stand-in for it.
using ColumnOriginals = std::map<std::int64_t, std::string>;

/// Gives values the type of `target`, and never cuts or rounds one. A float or double holds a number if it prints the
/// same number back.
///
/// A value that does not fit becomes NULL, and joins `originals`. One that is there already, and fits, leaves it.
std::shared_ptr<arrow::Array> ConvertValues(const std::shared_ptr<arrow::Array>& values, const Column& target,
                                            ColumnOriginals& originals);

/// The value that `text` stands for in `column`. Null if it does not fit.
std::shared_ptr<arrow::Scalar> ParseValue(const std::string& text, const Column& column);

}  // namespace freshet
