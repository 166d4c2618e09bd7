#include "core/key_encoding.h"

#include <arrow/api.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/batches.h"
#include "core/bytes.h"
#include "core/column_builder.h"

namespace freshet {
namespace {

enum Tag : char { kEnd = 0, kNull = 1, kValue = 2, kOriginal = 3 };

template <std::signed_integral T>
void EncodeSigned(T value, ByteBuffer& out) {
  AppendBigEndian<T>(out, value ^ std::numeric_limits<T>::min());
}

template <std::signed_integral Bits, std::floating_point T>
void EncodeFloat(T value, ByteBuffer& out) {
  // A NaN's other bits differ between binary and text transfer.
  const auto bits = std::bit_cast<Bits>(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value);
  EncodeSigned<Bits>(bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits, out);
}

/// Zero ends the text, so a zero inside it is followed by 0xFF, which sorts after every tag.
void EncodeBytes(std::string_view bytes, ByteBuffer& out) {
  for (std::size_t zero = bytes.find('\0'); zero != std::string_view::npos; zero = bytes.find('\0')) {
    out.append(bytes.substr(0, zero + 1));
    out.push_back('\xFF');
    bytes.remove_prefix(zero + 1);
  }
  out.append(bytes);
  out.push_back(kEnd);
}

void EncodeValue(const arrow::ArrayData& column, std::int64_t row, ByteBuffer& out) {
  switch (column.type->id()) {
    case arrow::Type::BOOL:
      return out.push_back(static_cast<char>(arrow::bit_util::GetBit(column.buffers[1]->data(), column.offset + row)));
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return EncodeSigned(column.GetValues<std::int32_t>(1)[row], out);
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP:
      return EncodeSigned(column.GetValues<std::int64_t>(1)[row], out);
    case arrow::Type::FLOAT:
      return EncodeFloat<std::int32_t>(column.GetValues<float>(1)[row], out);
    case arrow::Type::DOUBLE:
      return EncodeFloat<std::int64_t>(column.GetValues<double>(1)[row], out);
    case arrow::Type::DECIMAL128: {
      const auto* words = column.GetValues<std::int64_t>(1, (column.offset + row) * 2);
      EncodeSigned(words[1], out);
      return AppendBigEndian(out, words[0]);
    }
    case arrow::Type::LIST: {
      const auto* offsets = column.GetValues<std::int32_t>(1) + row;
      for (std::int32_t element = offsets[0]; element < offsets[1]; ++element) {
        EncodeCell(*column.child_data[0], element, out);
      }
      return out.push_back(kEnd);
    }
    default: {
      const auto* offsets = column.GetValues<std::int32_t>(1) + row;
      return EncodeBytes({column.GetValues<char>(2, offsets[0]), static_cast<std::size_t>(offsets[1] - offsets[0])},
                         out);
    }
  }
}

std::vector<std::string> IdentityNames(const TableSchema& schema) {
  if (!schema.key.empty()) return schema.KeyNames();
  std::vector<std::string> names;
  names.reserve(schema.columns.size());
  for (const Column& column : schema.columns) names.push_back(column.name);
  return names;
}

/// Stand-ins are alike for different source values, so the source's text tells such keys apart.
void EncodeOriginals(const OriginalValues& originals, const std::vector<std::string>& names, ByteBuffer& out) {
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto original = originals.find(names[index]);
    if (original == originals.end()) continue;
    out.push_back(kOriginal);
    AppendBigEndian(out, static_cast<std::uint16_t>(index));
    EncodeBytes(original->second, out);
  }
}

void ReplaceByHash(ByteBuffer& out, std::size_t start) {
  const std::string_view cells = out.view().substr(start);
  const XXH128_hash_t hash = XXH3_128bits(cells.data(), cells.size());
  out.Truncate(start);
  AppendBigEndian(out, hash.high64);
  AppendBigEndian(out, hash.low64);
}

}  // namespace

void EncodeCell(const arrow::ArrayData& column, std::int64_t row, ByteBuffer& out) {
  if (column.buffers[0] && !arrow::bit_util::GetBit(column.buffers[0]->data(), column.offset + row))
    return out.push_back(kNull);
  out.push_back(kValue);
  EncodeValue(column, row, out);
}

std::shared_ptr<arrow::Schema> IdentitySchema(const TableSchema& schema) {
  const auto all = schema.RowSchema();
  arrow::FieldVector fields;
  for (const std::string& name : IdentityNames(schema)) fields.push_back(all->GetFieldByName(name));
  fields.push_back(all->GetFieldByName(kOriginalValuesField));
  return arrow::schema(std::move(fields));
}

Keys EncodeKeys(const TableSchema& schema, const arrow::RecordBatch& rows) {
  std::vector<std::string> names = IdentityNames(schema);
  const auto late = std::ranges::stable_partition(
      names, [&](const std::string& name) { return !schema.columns[schema.Find(name).value()].is_late; });
  const std::vector<std::string> late_names(late.begin(), late.end());
  names.erase(late.begin(), late.end());
  arrow::ArrayDataVector columns;
  for (const std::string& name : names) columns.push_back(rows.GetColumnByName(name)->data());
  arrow::ArrayVector late_columns;
  for (const std::string& name : late_names) late_columns.push_back(rows.GetColumnByName(name));
  const auto originals = rows.GetColumnByName(std::string(kOriginalValuesField));
  const bool has_originals = originals->null_count() < originals->length();

  ColumnBuilder keys(arrow::binary());
  ByteBuffer& out = keys.bytes();
  for (std::int64_t row = 0, count = rows.num_rows(); row < count; ++row) {
    const std::size_t start = out.size();
    for (const auto& column : columns) EncodeCell(*column, row, out);
    if (has_originals && originals->IsValid(row)) EncodeOriginals(ReadOriginalValues(rows, row), names, out);
    // A row keeps its hash when a column is added.
    for (std::size_t index = 0; index < late_names.size(); ++index) {
      const auto original = has_originals ? ReadOriginalValues(rows, row)[late_names[index]] : "";
      if (late_columns[index]->IsNull(row) && original.empty()) continue;
      EncodeBytes(late_names[index], out);
      EncodeCell(*late_columns[index]->data(), row, out);
      EncodeBytes(original, out);
    }
    if (schema.key.empty()) ReplaceByHash(out, start);
    keys.EndBytes();
  }
  return std::static_pointer_cast<arrow::BinaryArray>(keys.Finish());
}

void KeySpan::Include(std::string_view key) {
  if (!least || key < *least) least = key;
  if (key > greatest) greatest = key;
}

void KeySpan::Include(const arrow::BinaryArray& keys, const RowIndexes& rows) {
  if (rows.empty()) return;
  std::string_view low = keys.GetView(rows[0]);
  std::string_view high = low;
  for (const std::int32_t row : rows) {
    const std::string_view key = keys.GetView(row);
    if (KeyLess(high, key)) {
      high = key;
    } else if (KeyLess(key, low)) {
      low = key;
    }
  }
  Include(low);
  Include(high);
}

void KeySpan::Include(const KeySpan& other) {
  if (!other.least) return;
  Include(*other.least);
  Include(other.greatest);
}

std::size_t RangeOf(const std::vector<std::string>& bounds, std::string_view key) {
  const auto after = std::upper_bound(bounds.begin() + 1, bounds.end(), key,
                                      [](std::string_view one, std::string_view other) { return KeyLess(one, other); });
  return static_cast<std::size_t>(after - bounds.begin()) - 1;
}

std::vector<RowIndexes> RouteToRanges(const std::vector<std::string>& bounds, const arrow::BinaryArray& keys,
                                      const RowIndexes& picked) {
  if (bounds.size() == 1) return {picked};
  std::vector<RowIndexes> routed(bounds.size());
  std::size_t range = 0;
  for (const std::int32_t row : picked) {
    const std::string_view key = keys.GetView(row);
    const bool as_before =
        !KeyLess(key, bounds[range]) && (range + 1 == bounds.size() || KeyLess(key, bounds[range + 1]));
    if (!as_before) range = RangeOf(bounds, key);
    routed[range].push_back(row);
  }
  return routed;
}

std::vector<std::string> ChooseBounds(std::vector<std::string> sample, std::size_t parts, const std::string& lowest) {
  std::vector<std::string> bounds{lowest};
  std::ranges::sort(sample);
  for (std::size_t part = 1; part < parts && !sample.empty(); ++part) {
    const std::string& bound = sample[part * sample.size() / parts];
    if (bound > bounds.back() && bound > sample.front()) bounds.push_back(bound);
  }
  return bounds;
}

}  // namespace freshet
