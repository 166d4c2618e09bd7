#include "core/declared_type.h"

#include <absl/strings/ascii.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <re2/re2.h>

#include <format>
#include <limits>
#include <map>

#include "core/exact_number.h"

namespace freshet {
namespace {

std::optional<Column> ParseScalarType(std::string_view spelling) {
  static const std::map<std::string_view, Column> kPlain = [] {
    const auto of = [](std::shared_ptr<arrow::DataType> type, std::string narrowed = "") {
      return Column{.name = "", .type = std::move(type), .narrowed = std::move(narrowed)};
    };
    return std::map<std::string_view, Column>{{"tinyint", of(arrow::int32(), "tinyint")},
                                              {"byte", of(arrow::int32(), "tinyint")},
                                              {"smallint", of(arrow::int32(), "smallint")},
                                              {"short", of(arrow::int32(), "smallint")},
                                              {"int", of(arrow::int32())},
                                              {"integer", of(arrow::int32())},
                                              {"bigint", of(arrow::int64())},
                                              {"long", of(arrow::int64())},
                                              {"float", of(arrow::float32())},
                                              {"real", of(arrow::float32())},
                                              {"double", of(arrow::float64())},
                                              {"double precision", of(arrow::float64())},
                                              {"string", of(arrow::utf8())},
                                              {"binary", of(arrow::binary())},
                                              {"boolean", of(arrow::boolean())},
                                              {"date", of(arrow::date32())},
                                              {"timestamp", of(TimestampType())}};
  }();
  static const RE2 kDecimal(R"((?:decimal|numeric|dec)\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?)");
  static const RE2 kText(R"((varchar|char)\s*\(\s*(\d+)\s*\))");

  if (const auto plain = kPlain.find(spelling); plain != kPlain.end()) return plain->second;
  if (std::optional<int> digits, fraction; RE2::FullMatch(spelling, kDecimal, &digits, &fraction)) {
    const int precision = digits.value_or(10);
    if (precision < 1 || precision > ExactNumber::kMostDigits || fraction > precision) return std::nullopt;
    return Column{.name = "", .type = arrow::decimal128(precision, fraction.value_or(0))};
  }
  std::string kind;
  int length = 0;
  if (!RE2::FullMatch(spelling, kText, &kind, &length) || length < 1) return std::nullopt;
  return Column{.name = "", .type = arrow::utf8(), .narrowed = std::format("{}({})", kind, length)};
}

/// The limit of a narrow type as Hive, PostgreSQL or MySQL spell it.
std::optional<std::int64_t> LimitOfSpelling(std::string_view spelling) {
  static const RE2 kText(R"(^(?:varchar|char|character|character varying)\((\d+)\))");
  const int factor = spelling.contains("unsigned") ? 2 : 1;
  if (spelling.starts_with("tinyint")) return (128 * factor) - 1;
  if (spelling.starts_with("smallint")) return (32'768 * factor) - 1;
  std::int64_t length = 0;
  return RE2::PartialMatch(spelling, kText, &length) ? std::optional(length) : std::nullopt;
}

struct DigitCounts {
  int whole;
  int fraction;
};

std::optional<DigitCounts> DigitsOfType(const arrow::DataType& type) {
  if (type.id() == arrow::Type::INT32) return DigitCounts{.whole = 10, .fraction = 0};
  if (type.id() == arrow::Type::INT64) return DigitCounts{.whole = 19, .fraction = 0};
  if (type.id() != arrow::Type::DECIMAL128) return std::nullopt;
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return DigitCounts{.whole = decimal.precision() - decimal.scale(), .fraction = decimal.scale()};
}

bool DigitsFit(DigitCounts digits, const arrow::DataType& target) {
  if (target.id() == arrow::Type::FLOAT) return digits.whole + digits.fraction <= std::numeric_limits<float>::digits10;
  if (target.id() == arrow::Type::DOUBLE)
    return digits.whole + digits.fraction <= std::numeric_limits<double>::digits10;
  const auto room = DigitsOfType(target);
  // An integer type holds only some of the numbers with as many digits as its highest.
  const int partial = arrow::is_integer(target.id()) ? 1 : 0;
  return room && digits.whole <= room->whole - partial && digits.fraction <= room->fraction;
}

bool TypeFits(const arrow::DataType& source, const arrow::DataType& target) {
  if (source.Equals(target) || arrow::is_base_binary_like(target.id())) return true;
  if (const auto digits = DigitsOfType(source)) return DigitsFit(*digits, target);
  switch (source.id()) {
    case arrow::Type::BOOL:
      return DigitsFit({.whole = 1, .fraction = 0}, target);
    case arrow::Type::FLOAT:
      return target.id() == arrow::Type::DOUBLE;
    case arrow::Type::DATE32:
      return target.id() == arrow::Type::TIMESTAMP;
    case arrow::Type::LIST:
      return target.id() == arrow::Type::LIST && TypeFits(*source.field(0)->type(), *target.field(0)->type());
    default:
      return false;
  }
}

}  // namespace

bool SetDeclaredType(Column& column, std::string_view spelling) {
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(spelling));
  static const RE2 kArray(R"(array\s*<\s*(.*?)\s*>)");
  constexpr int kMostDimensions = 6;
  std::string_view element = lower;
  int dimensions = 0;
  while (dimensions < kMostDimensions && RE2::FullMatch(element, kArray, &element)) ++dimensions;
  const auto scalar = ParseScalarType(element);
  if (!scalar || (dimensions > 1 && !scalar->narrowed.empty())) return false;
  column.type = scalar->type;
  for (; dimensions > 0; --dimensions) column.type = ListOf(column.type);
  column.narrowed = scalar->narrowed;
  return true;
}

std::string DeclaredTypeOf(const Column& column) {
  if (column.narrowed.empty()) return SqlTypeName(*column.type);
  return column.type->id() == arrow::Type::LIST ? std::format("array<{}>", column.narrowed) : column.narrowed;
}

std::optional<std::int64_t> NarrowedLimit(const Column& column) { return LimitOfSpelling(column.narrowed); }

bool AlwaysFits(const Column& source, const Column& target) {
  const auto source_limit = LimitOfSpelling(source.narrowed.empty() ? source.source_type : source.narrowed);
  if (const auto limit = NarrowedLimit(target))
    return source.type->Equals(*target.type) && source_limit && *source_limit <= *limit;
  if (source_limit && source.type->id() == arrow::Type::INT32 &&
      DigitsFit({.whole = static_cast<int>(std::to_string(*source_limit).size()), .fraction = 0}, *target.type))
    return true;
  return TypeFits(*source.type, *target.type);
}

std::shared_ptr<arrow::DataType> CommonType(const std::shared_ptr<arrow::DataType>& one,
                                            const std::shared_ptr<arrow::DataType>& other) {
  using enum arrow::Type::type;
  const auto both_among = [&](std::initializer_list<arrow::Type::type> ids) {
    return std::ranges::contains(ids, one->id()) && std::ranges::contains(ids, other->id());
  };
  if (one->Equals(*other)) return one;
  if (both_among({LIST})) return ListOf(CommonType(one->field(0)->type(), other->field(0)->type()));
  if (both_among({INT32, INT64})) return arrow::int64();
  if (both_among({INT32, FLOAT, DOUBLE})) return arrow::float64();
  if (both_among({DATE32, TIMESTAMP})) return TimestampType();
  if (both_among({STRING, BINARY})) return arrow::binary();
  if (const auto first = DigitsOfType(*one), second = DigitsOfType(*other); first && second) {
    const int scale = std::max(first->fraction, second->fraction);
    const int precision = std::max(first->whole, second->whole) + scale;
    if (precision <= ExactNumber::kMostDigits) return arrow::decimal128(precision, scale);
  }
  return arrow::utf8();
}

}  // namespace freshet
