#pragma once

#include <arrow/type_fwd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/batches.h"
#include "core/byte_buffer.h"
#include "core/bytes.h"
#include "core/schema.h"

namespace freshet {

using Keys = std::shared_ptr<arrow::BinaryArray>;

/// Encodes each row's identity as bytes that are equal exactly when the keys are, and that sort as the keys do
/// (text by code point, never by a collation). A row of a multiset has a 16-byte hash of all its cells instead.
/// File groups store their ranges in this encoding, so it is part of the stored format.
///
/// `rows` needs the identity's columns and `_original_values_`, in any order.
Keys EncodeKeys(const TableSchema& schema, const arrow::RecordBatch& rows);

/// As `one < other`, but inline: routing makes several comparisons of short keys for every row.
inline bool KeyLess(std::string_view one, std::string_view other) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  const std::size_t shared = std::min(one.size(), other.size());
  if (shared < kWord) return one < other;
  for (std::size_t start = 0;; start = std::min(start + kWord, shared - kWord)) {
    const auto mine = LoadBigEndian<std::uint64_t>(&one[start]);
    const auto theirs = LoadBigEndian<std::uint64_t>(&other[start]);
    if (mine != theirs) return mine < theirs;
    if (start + kWord == shared) return one.size() < other.size();
  }
}

/// The fields that EncodeKeys reads.
std::shared_ptr<arrow::Schema> IdentitySchema(const TableSchema& schema);

/// Appends the encoding of one cell.
void EncodeCell(const arrow::ArrayData& column, std::int64_t row, ByteBuffer& out);

/// The least and greatest of the keys that it was shown.
struct KeySpan {
  std::optional<std::string> least;
  std::string greatest;

  void Include(std::string_view key);
  void Include(const arrow::BinaryArray& keys, const RowIndexes& rows);
  void Include(const KeySpan& other);

  /// Those of the `sorted` items whose keys lie within it.
  template <typename Item>
  [[nodiscard]] std::span<Item> Select(std::vector<Item>& sorted, const auto& key_of) const {
    if (!least) return {};
    return {std::ranges::lower_bound(sorted, std::string_view(*least), {}, key_of),
            std::ranges::upper_bound(sorted, std::string_view(greatest), {}, key_of)};
  }
};

/// The range that holds `key`, given the ranges' lower bounds in order. The first also takes keys below its bound.
std::size_t RangeOf(const std::vector<std::string>& bounds, std::string_view key);

/// The `picked` rows of each range.
std::vector<RowIndexes> RouteToRanges(const std::vector<std::string>& bounds, const arrow::BinaryArray& keys,
                                      const RowIndexes& picked);

/// Lower bounds, the first of them `lowest`, for at most `parts` ranges that share `sample` evenly.
std::vector<std::string> ChooseBounds(std::vector<std::string> sample, std::size_t parts, const std::string& lowest);

}  // namespace freshet
