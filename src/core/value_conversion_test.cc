#include "core/value_conversion.h"

#include <arrow/compute/cast.h>
#include <gtest/gtest.h>

#include <bit>
#include <format>
#include <ranges>

#include "core/arrow_status.h"
#include "core/testing.h"
#include "core/value_text.h"

namespace freshet {
namespace {

/// The one value's text, then that of its original after a '~'.
std::string Refit(const std::shared_ptr<arrow::Array>& value, const char* to, ColumnOriginals originals = {}) {
  const auto result = ConvertValues(value, testing::ColumnOf("c", to), originals);
  Check(result->ValidateFull());
  return (result->IsNull(0) ? "" : TextOfValue(*result, 0)) + (originals.empty() ? "" : "~" + originals.at(0));
}

std::shared_ptr<arrow::Array> OneValue(const char* type, const std::optional<std::string>& text) {
  return testing::ArrayOf(testing::ColumnOf("c", type).type, {text});
}

std::shared_ptr<arrow::Array> OneList(const char* type, const std::vector<std::optional<std::string>>& texts) {
  const auto elements = testing::ArrayOf(testing::ColumnOf("c", type).type, texts);
  const auto offsets = testing::ArrayOf(arrow::int32(), {"0", std::to_string(texts.size())});
  return Unwrap(arrow::ListArray::FromArrays(ListOf(elements->type()), *offsets, *elements));
}

TEST(ConvertValues, KeepsAsTextWhatDoesNotFitExactly) {
  const std::vector<std::array<const char*, 4>> cases{
      {"bigint", "-2147483648", "int", "-2147483648"},
      {"bigint", "2147483648", "int", "~2147483648"},
      {"int", "-128", "tinyint", "-128"},
      {"int", "128", "tinyint", "~128"},
      {"bigint", "32768", "smallint", "~32768"},
      {"decimal(9,2)", "7.00", "int", "7"},
      {"decimal(9,2)", "7.50", "int", "~7.50"},
      {"decimal(9,3)", "1.250", "decimal(3,2)", "1.25"},
      {"decimal(9,3)", "1.255", "decimal(9,2)", "~1.255"},
      {"decimal(9,2)", "0.10", "double", "0.1"},
      {"decimal(20,19)", "0.1000000000000000001", "double", "~0.1000000000000000001"},
      {"bigint", "9007199254740993", "double", "~9007199254740993"},
      {"int", "16777217", "float", "~16777217"},
      {"double", "0.5", "float", "0.5"},
      {"double", "0.123456789", "float", "~0.123456789"},
      {"double", "1e300", "float", "~1e+300"},
      {"double", "1e-300", "float", "~1e-300"},
      {"double", "NaN", "float", "nan"},
      {"double", "NaN", "bigint", "~nan"},
      {"double", "1e15", "bigint", "1000000000000000"},
      {"timestamp", "1969-12-31 00:00:00", "date", "1969-12-31"},
      {"timestamp", "2027-01-02 00:00:01", "date", "~2027-01-02 00:00:01.000000Z"},
      {"date", "5874897-12-31", "timestamp", "~5874897-12-31"},
      {"date", "2027-01-02", "int", "~2027-01-02"},
      {"string", "日本語", "varchar(3)", "日本語"},
      {"string", "abcd", "char(3)", "~abcd"},
      {"int", "1234", "varchar(3)", "~1234"},
      {"string", "12.5", "decimal(4,2)", "12.50"},
      {"string", "12 apples", "int", "~12 apples"},
      {"string", "", "double", "~"},
      {"string", "2027-02-30", "date", "~2027-02-30"},
      {"string", "x", "array<string>", "~x"},
      {"int", "1", "boolean", "true"},
      {"int", "2", "boolean", "~2"},
      {"boolean", "true", "int", "1"},
      {"binary", "\xff", "string", "\\xff"}};
  for (const auto& [from, text, to, expected] : cases)
    EXPECT_EQ(Refit(OneValue(from, text), to), expected) << from << " to " << to;
}

TEST(ConvertValues, TakesAListWholeOrNotAtAll) {
  EXPECT_EQ(Refit(OneList("bigint", {"1", std::nullopt}), "array<int>"), "[1,null]");
  EXPECT_EQ(Refit(OneList("bigint", {"1", "3000000000"}), "array<int>"), "~[1,3000000000]");
  EXPECT_EQ(Refit(OneList("string", {"a", "b\"c"}), "array<varchar(2)>"), R"(~["a","b\"c"])");
  EXPECT_EQ(Refit(OneList("double", {"1.5", "NaN"}), "string"), R"([1.5,"nan"])");
  EXPECT_EQ(Refit(OneList("int", {"1"}), "int"), "~[1]");
}

TEST(ConvertValues, GivesAnOriginalASecondChanceInItsNewType) {
  EXPECT_EQ(Refit(OneValue("decimal(5,2)", std::nullopt), "string", {{0, "NaN"}}), "NaN");
  EXPECT_EQ(Refit(OneValue("decimal(5,2)", std::nullopt), "int", {{0, "NaN"}}), "~NaN");
  EXPECT_EQ(Refit(OneValue("date", "9999-12-31"), "timestamp", {{0, "infinity"}}),
            "9999-12-31 00:00:00.000000Z~infinity");
  EXPECT_EQ(Refit(OneValue("string", std::nullopt), "binary", {{0, "\\xff"}}), "~\\xff");
}

/// Of every size, but dates stay within the years that Arrow prints.
void AppendRandomValue(ColumnBuilder& column, testing::Dice& dice) {
  const std::int64_t number = static_cast<std::int64_t>(dice.Bits()) >> dice.Below(64);
  const double real = dice.Below(2) == 0 ? std::bit_cast<double>(dice.Bits()) : static_cast<double>(number % 9999) / 8;
  if (dice.Below(10) == 0) return column.AppendNull();
  switch (column.type_id()) {
    case arrow::Type::BOOL:
      return column.Append(number % 2 == 0);
    case arrow::Type::INT32:
      return column.Append(static_cast<std::int32_t>(number));
    case arrow::Type::INT64:
      return column.Append(number);
    case arrow::Type::FLOAT:
      return column.Append(static_cast<float>(real));
    case arrow::Type::DOUBLE:
      return column.Append(real);
    case arrow::Type::DATE32:
      return column.Append(static_cast<std::int32_t>(number % 3'000'000));
    case arrow::Type::TIMESTAMP:
      return column.Append(number % (3'000'000 * kMicrosPerDay));
    case arrow::Type::DECIMAL128: {
      Int128 unscaled = 0;
      for (auto digits = dice.Below(static_cast<const arrow::DecimalType&>(column.type()).precision() + 1); digits > 0;
           --digits)
        unscaled = (unscaled * 10) + dice.Below(10);
      return column.Append(number < 0 ? -unscaled : unscaled);
    }
    case arrow::Type::LIST:
      for (auto count = dice.Below(3); count > 0; --count) AppendRandomValue(column.elements(), dice);
      return column.EndList();
    default:
      return column.AppendBytes(dice.Text("019.-e", 5));
  }
}

/// Calls `check` with random values of each type, for each type.
void ForEachPairOfTypes(const auto& check) {
  const std::array types{
      "boolean",        "int",  "bigint",    "float",  "double",     "decimal(6,2)", "decimal(15,0)", "decimal(38,0)",
      "decimal(38,20)", "date", "timestamp", "string", "array<int>", "array<float>", "array<double>", "array<string>"};
  testing::Dice dice(2);
  for (const auto& [from, to] : std::views::cartesian_product(types, types)) {
    SCOPED_TRACE(std::format("{} to {}", from, to));
    const Column source = testing::ColumnOf("c", from);
    ColumnBuilder values(source.type);
    for (int row = 0; row < 300; ++row) AppendRandomValue(values, dice);
    check(values.Finish()->Slice(3), source, testing::ColumnOf("c", to));
  }
}

bool AreAlike(const arrow::Array& one, const arrow::Array& other) {
  return one.Equals(other, arrow::EqualOptions().nans_equal(true));
}

TEST(ConvertValues, LosesNoValue) {
  ForEachPairOfTypes([](const std::shared_ptr<arrow::Array>& values, const Column& source, const Column& target) {
    ColumnOriginals originals;
    const auto converted = ConvertValues(values, target, originals);
    ASSERT_TRUE(converted->ValidateFull().ok());
    ASSERT_EQ(converted->null_count(), values->null_count() + std::ssize(originals));
    EXPECT_TRUE(originals.empty() || !AlwaysFits(source, target));
    // Text has many spellings of a number, a list is not parsed, and a double may become the float that prints like it.
    if (SqlTypeName(*source.type).contains("string") || source.type->num_fields() != target.type->num_fields() ||
        (SqlTypeName(*source.type).contains("double") && SqlTypeName(*target.type).contains("float")))
      return;
    ColumnOriginals lost;
    const auto back = ConvertValues(converted, source, lost);
    for (std::int64_t row = 0; row < values->length(); ++row) {
      if (originals.contains(row)) continue;
      ASSERT_TRUE(AreAlike(*back->Slice(row, 1), *values->Slice(row, 1))) << TextOfValue(*values, row);
    }
  });
}

TEST(ConvertValues, AgreesWithArrowsCastToACommonType) {
  ForEachPairOfTypes([](const std::shared_ptr<arrow::Array>& values, const Column& source, Column target) {
    target.type = CommonType(source.type, target.type);
    ASSERT_TRUE(AlwaysFits(source, target));
    if (source.type->num_fields() != target.type->num_fields()) return;
    const auto cast = Unwrap(arrow::compute::Cast(*values, target.type));
    // An original makes it convert value by value.
    for (ColumnOriginals originals : {ColumnOriginals(), ColumnOriginals{{0, "x"}}})
      EXPECT_TRUE(AreAlike(*ConvertValues(values, target, originals)->Slice(1), *cast->Slice(1)));
  });
}

}  // namespace
}  // namespace freshet
