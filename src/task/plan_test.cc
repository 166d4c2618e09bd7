#include "task/plan.h"

#include <gmock/gmock.h>

#include "task/naming.h"

namespace freshet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

TEST(Plan, GivesAwkwardColumnsDistinctAsciiNames) {
  EXPECT_THAT(TargetColumnNames({"Total", "id", "ID", "名前", "2nd try", "_sequence_id_"}),
              ElementsAre("total", "id", MatchesRegex("id_[0-9a-f]{8}"), MatchesRegex("c_[0-9a-f]{8}"),
                          MatchesRegex("c_2nd_try_[0-9a-f]{8}"), MatchesRegex("sequence_id_[0-9a-f]{8}")));
  EXPECT_EQ(TargetColumnNames({"住所", "名前"})[1], TargetColumnNames({"名前"})[0]);
}

TEST(Plan, DatabasesNamedInOtherScriptsGetDistinctVisibleFolders) {
  const auto folder_of = [](const std::string& database) {
    const SourceCatalog catalog{.database = database,
                                .default_schema = "public",
                                .tables = {{.name = {"public", "a"}, .schema = {}}},
                                .warnings = {}};
    return MakePlan({}, catalog).tables[0].mapping.target.container;
  };
  EXPECT_THAT(folder_of("注文"), MatchesRegex("c_[0-9a-f]{8}"));
  EXPECT_NE(folder_of("注文"), folder_of("顧客"));
}

TEST(Plan, TwoTablesOnOneNameFailUntilOneIsGivenAnother) {
  const SourceCatalog catalog{.database = "My-Shop",
                              .default_schema = "public",
                              .tables = {{.name = {"public", "a_b"}, .schema = {}}, {.name = {"a", "b"}, .schema = {}}},
                              .warnings = {}};
  Task task;
  EXPECT_THAT(MakePlan(task, catalog).tables[1].problem.value().remedy, HasSubstr(R"(tables: {"a.b": {target:)"));

  task.tables["A.B"].target.table = "other";
  const PlannedTable table = MakePlan(task, catalog).tables[1];
  EXPECT_FALSE(table.problem);
  EXPECT_EQ(table.mapping.target.Qualified(), "my_shop.other");
}

}  // namespace
}  // namespace freshet
