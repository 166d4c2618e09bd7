#include "core/projection.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/testing.h"

namespace freshet {
namespace {

using ::testing::HasSubstr;

class ProjectionTest : public ::testing::Test {
 protected:
  /// A row of `card`, `id` and `body`, of which the target has only the last two.
  void AddRow(std::int64_t id, const std::optional<std::string>& body) {
    rows.column(0).AppendNull();
    rows.KeepOriginal(0, "4111");
    rows.column(1).Append(id);
    body ? rows.column(2).AppendBytes(*body) : rows.AppendUnsent(2);
    rows.EndRow(Operation::kUpdate, id, {});
  }

  static void ExpectColumn(const ChangeBatch& changes, std::string_view name,
                           const std::vector<std::optional<std::string>>& texts) {
    const auto values = changes.rows->GetColumnByName(std::string(name));
    EXPECT_TRUE(values->Equals(testing::ArrayOf(values->type(), texts))) << values->ToString();
  }

  MappedTable table{
      .source = "public.notes",
      .target = {"shop", "notes"},
      .schema = {.columns = {testing::ColumnOf("body", "varchar(3)"), testing::ColumnOf("id", "bigint")}, .key = {1}},
      .decoded = {.columns = {testing::ColumnOf(" card", "int"), testing::ColumnOf("id", "bigint"),
                              testing::ColumnOf("body", "string")},
                  .key = {1}}};
  BatchBuilder rows{table.decoded};
};

TEST_F(ProjectionTest, MovesColumnsWithoutCopyingThem) {
  AddRow(1, "abc");
  const ChangeBatch before = rows.Finish();
  const ChangeBatch after = Projection(table).Apply(before);
  EXPECT_TRUE(after.rows->schema()->Equals(table.schema.RowSchema()));
  EXPECT_EQ(after.rows->column_data(0), before.rows->column_data(2));
  EXPECT_EQ(after.rows->column_data(1), before.rows->column_data(1));
}

TEST_F(ProjectionTest, KeepsOriginalsOnlyOfTheTargetsColumns) {
  AddRow(1, "abc");
  AddRow(2, "abcd");
  const ChangeBatch changes = Projection(table).Apply(rows.Finish());
  ExpectColumn(changes, "body", {"abc", std::nullopt});
  ExpectColumn(changes, kOriginalValuesField, {std::nullopt, R"({"body":"abcd"})"});
}

TEST_F(ProjectionTest, LeavesAnUnsentCellUnsent) {
  AddRow(1, "a");
  AddRow(2, std::nullopt);
  const ChangeBatch changes = Projection(table).Apply(rows.Finish());
  ASSERT_EQ(changes.unsent.size(), 1);
  EXPECT_EQ(changes.unsent[0].row, 1);
  EXPECT_EQ(changes.unsent[0].column, 0);
}

TEST_F(ProjectionTest, FillsConstantsInEveryRowAndOtherColumnsWithNull) {
  table.schema.columns.push_back({.name = "since", .type = arrow::date32(), .constant = "2027-01-02"});
  table.schema.columns.push_back(testing::ColumnOf("theirs", "int"));
  AddRow(1, "a");
  for (std::size_t column = 0; column < rows.column_count(); ++column) rows.column(column).AppendNull();
  rows.EndRow(Operation::kTruncate, 2, {});
  const ChangeBatch changes = Projection(table).Apply(rows.Finish());
  ExpectColumn(changes, "since", {"2027-01-02", "2027-01-02"});
  ExpectColumn(changes, "theirs", {std::nullopt, std::nullopt});
}

TEST_F(ProjectionTest, StopsRatherThanHideAValueAndDoesNotShowIt) {
  table.hides_originals = true;
  AddRow(1, "abc");
  ExpectColumn(Projection(table).Apply(rows.Finish()), "body", {"abc"});
  AddRow(2, "secret");
  const Problem problem = testing::ProblemOf([&] { return Projection(table).Apply(rows.Finish()); }).value();
  EXPECT_EQ(problem.kind, ErrorKind::kSource);
  EXPECT_THAT(problem.cause, HasSubstr("body varchar(3) of shop.notes"));
  EXPECT_THAT(problem.cause + problem.remedy, ::testing::Not(HasSubstr("secret")));
}

TEST_F(ProjectionTest, StopsRatherThanHideWhatTheDecoderKept) {
  table.hides_originals = true;
  table.schema = table.decoded;
  AddRow(1, "a");
  EXPECT_TRUE(testing::ProblemOf([&] { return Projection(table).Apply(rows.Finish()); }));
}

}  // namespace
}  // namespace freshet
