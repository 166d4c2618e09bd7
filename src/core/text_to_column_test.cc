#include "core/text_to_column.h"

#include <gtest/gtest.h>

#include "core/testing.h"

namespace freshet {
namespace {

/// The value as Arrow prints it, after a '~' if it is a stand-in.
std::string Convert(const std::shared_ptr<arrow::DataType>& type, std::string_view text) {
  ColumnBuilder column(type);
  const bool fits = AppendFromText(column, text);
  EXPECT_EQ(column.length(), 1);
  return (fits ? "" : "~") + (*column.Finish()->GetScalar(0))->ToString();
}

TEST(TextToColumn, NeverCutsANumberToFit) {
  EXPECT_EQ(Convert(arrow::int32(), "-2147483648"), "-2147483648");
  EXPECT_EQ(Convert(arrow::int32(), "2147483648"), "~null");
  EXPECT_EQ(Convert(arrow::int32(), "1.5"), "~null");
  EXPECT_EQ(Convert(arrow::decimal128(5, 2), "-999.9"), "-999.90");
  EXPECT_EQ(Convert(arrow::decimal128(5, 2), "1000"), "~null");
  EXPECT_EQ(Convert(arrow::decimal128(5, 2), "0.001"), "~null");
  EXPECT_EQ(Convert(arrow::decimal128(5, 2), "NaN"), "~null");
  EXPECT_EQ(Convert(arrow::decimal128(5, 2), "1.5" + std::string(60, '0')), "1.50");
  // Ten more digits would wrap around to a number that seems to fit.
  EXPECT_EQ(Convert(arrow::decimal128(38, 10), "35" + std::string(27, '0')), "~null");
  EXPECT_EQ(Convert(arrow::decimal128(38, 0), "1e2000000000"), "~null");
}

TEST(TextToColumn, ReadsTimesAsInstantsInUtc) {
  EXPECT_EQ(Convert(TimestampType(), "2027-01-02 03:04:05.06+05:30"), "2027-01-01 21:34:05.060000Z");
  EXPECT_EQ(Convert(TimestampType(), "1969-12-31T23:59:59.999999Z"), "1969-12-31 23:59:59.999999Z");
  EXPECT_EQ(Convert(arrow::date32(), "0001-12-31 BC"), "0000-12-31");
  EXPECT_EQ(Convert(arrow::date32(), "0000-00-00"), "~null");
  EXPECT_EQ(Convert(TimestampType(), "294276-12-31 23:59:59"), "~null");
}

TEST(TextToColumn, NeverMovesATimeToMakeItValid) {
  EXPECT_EQ(Convert(arrow::date32(), "2028-02-29"), "2028-02-29");
  EXPECT_EQ(Convert(arrow::date32(), "2027-02-29"), "~null");
  EXPECT_EQ(Convert(TimestampType(), "2027-01-02 03:04:05+0530"), "2027-01-01 21:34:05.000000Z");
  EXPECT_EQ(Convert(TimestampType(), "2027-01-02 03:04:05.123456000"), "2027-01-02 03:04:05.123456Z");
  for (const std::string time : {"25:00:00", "03:60:00", "03:04:61", "03:04:05.1234567", "03:04:05+99"})
    EXPECT_EQ(Convert(TimestampType(), "2027-01-02 " + time), "~null") << time;
}

TEST(TextToColumn, GivesInfinityTheFirstOrLastDay) {
  EXPECT_EQ(Convert(arrow::date32(), "-infinity"), "~0001-01-01");
  EXPECT_EQ(Convert(TimestampType(), "infinity"), "~9999-12-31 23:59:59.999999Z");
}

}  // namespace
}  // namespace freshet
