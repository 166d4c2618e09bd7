#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

namespace freshet {

/// A value of a lake type, not NULL, as Arrow's cast prints it. Where that has no text, binary is `\x` and hex digits,
/// and a list is a JSON array.
std::string TextOfValue(const arrow::Array& values, std::int64_t row);

}  // namespace freshet
