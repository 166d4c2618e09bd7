#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/schema.h"

/// The types that users and other engines declare, and how the source's values fit them.
namespace freshet {

/// Gives `column` the type that Hive or Spark spell so, in any letter case. Returns false if the lake has no such type.
[[nodiscard]] bool SetDeclaredType(Column& column, std::string_view spelling);

/// As Hive spells it.
std::string DeclaredTypeOf(const Column& column);

/// The most that `Column::narrowed` allows: an integer's highest value, or a text's characters. It applies to a list's
/// elements. Empty if the column is not narrowed.
std::optional<std::int64_t> NarrowedLimit(const Column& column);

/// Whether `target` can hold every value that `source` can.
bool AlwaysFits(const Column& source, const Column& target);

/// The narrowest lake type that holds every value of both, and that Arrow can cast both to. At worst that is text,
/// even for a list or for binary, of which only ConvertValues() can make text.
std::shared_ptr<arrow::DataType> CommonType(const std::shared_ptr<arrow::DataType>& one,
                                            const std::shared_ptr<arrow::DataType>& other);

}  // namespace freshet
