#include "mysql/rows/values.h"

#include <arrow/type.h>

namespace freshet::mysql {

std::shared_ptr<arrow::DataType> LakeType(const Field& field) {
  switch (field.type) {
    case Type::kTinyInt:
    case Type::kSmallInt:
    case Type::kMediumInt:
    case Type::kYear:
      return arrow::int32();
    case Type::kInt:
      return field.is_unsigned ? arrow::int64() : arrow::int32();
    case Type::kBigInt:
      return field.is_unsigned ? arrow::decimal128(20, 0) : arrow::int64();
    case Type::kBit:
      return field.length == 64 ? arrow::decimal128(20, 0) : arrow::int64();
    case Type::kDecimal:
      return field.length <= kMostLakeDigits ? arrow::decimal128(field.length, field.scale) : arrow::utf8();
    case Type::kFloat:
      return arrow::float32();
    case Type::kDouble:
      return arrow::float64();
    case Type::kDate:
      return arrow::date32();
    case Type::kDatetime:
    case Type::kTimestamp:
      return TimestampType();
    case Type::kChar:
    case Type::kVarchar:
    case Type::kText:
      return field.charset == "binary" ? arrow::binary() : arrow::utf8();
    case Type::kGeometry:
      return arrow::binary();
    default:
      return arrow::utf8();
  }
}

TableSchema SchemaOf(const Definition& definition) {
  TableSchema schema{.columns = {}, .key = definition.Key()};
  for (const Field& field : definition.fields) {
    schema.columns.push_back({.name = field.name,
                              .type = LakeType(field),
                              .source_name = field.name,
                              .source_type = field.TypeName(),
                              .is_zoneless = field.type == Type::kDatetime});
  }
  return schema;
}

}  // namespace freshet::mysql
