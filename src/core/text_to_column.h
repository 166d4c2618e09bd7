#pragma once

#include <string_view>

#include "core/column_builder.h"

namespace freshet {

/// Appends exactly one value, parsed from text, to a column of any lake type but list.
/// Dates and times are ISO, with an optional offset and " BC". A float or double is the nearest one.
///
/// Returns false if the type cannot hold the value. The column then has a stand-in (the first or last day for an
/// infinite date, else NULL) and the caller must keep the text.
[[nodiscard]] bool AppendFromText(ColumnBuilder& column, std::string_view text);

}  // namespace freshet
