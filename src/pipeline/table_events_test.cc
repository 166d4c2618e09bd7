#include "pipeline/table_events.h"

#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <ranges>

#include "core/testing.h"
#include "task/ignored_changes.h"
#include "task/plan.h"

namespace freshet {
namespace {

using ::testing::ElementsAre;

class TableEventsTest : public ::testing::Test {
 protected:
  TableEventsTest() {
    spdlog::set_level(spdlog::level::err);
    progress.tables["s.t"].state = State::kStreaming;
  }

  void Alter(std::vector<SchemaChange> changes) {
    Roster roster(policies, progress);
    for (SchemaChange& change : changes) change.table = "s.t";
    roster.AlterColumns(changes);
    for (const TableEvent& event : roster.TakeEvents()) Apply(event, progress);
  }

  /// Maps a source table of these columns, and holds the result.
  MappedTable Map(const std::vector<std::string>& names) {
    TableSchema schema;
    for (const std::string& name : names) schema.columns.push_back({.name = name, .type = arrow::int32()});
    const SourceCatalog catalog{
        .database = "d", .default_schema = "s", .tables = {{.name = {"s", "t"}, .schema = schema}}, .warnings = {}};
    MappedTable table =
        KeepShape(MakePlan({}, catalog).tables[0].mapping, progress.tables["s.t"].ignored_columns, held);
    held = table.schema;
    return table;
  }

  static std::vector<std::string> NamesOf(const TableSchema& schema) {
    return schema.columns | std::views::transform(&Column::name) | std::ranges::to<std::vector>();
  }

  DdlPolicies policies;
  Progress progress;
  std::optional<TableSchema> held;
};

TEST_F(TableEventsTest, ColumnsThatSwapNamesKeepTheirPlacesIfThatIsIgnored) {
  policies[ChangeKind::kRenameColumn] = Policy::kIgnore;
  Map({"a", "b"});
  Alter({{.kind = ChangeKind::kRenameColumn, .column = "a", .new_name = "b"},
         {.kind = ChangeKind::kRenameColumn, .column = "b", .new_name = "a"}});
  EXPECT_THAT(NamesOf(Map({"b", "a"}).decoded), ElementsAre("a", "b"));
  EXPECT_EQ(progress.tables["s.t"].state, State::kStreaming);
}

TEST_F(TableEventsTest, ANewColumnTakesTheNameOfOneThatWasKeptOnlyWithANewCopy) {
  policies[ChangeKind::kDropColumn] = Policy::kIgnore;
  Map({"a", "b", "c"});
  Alter({{.kind = ChangeKind::kDropColumn, .column = "b"}});
  EXPECT_THAT(NamesOf(Map({"a", "c"}).schema), ElementsAre("a", "b", "c"));
  Alter({{.kind = ChangeKind::kAddColumn, .column = "b"}});
  EXPECT_THAT(NamesOf(Map({"a", "c", "b"}).schema), ElementsAre("a", "c", "b"));
  EXPECT_EQ(progress.tables["s.t"].state, State::kWaiting);
}

TEST_F(TableEventsTest, TheTargetNeverHasTwoColumnsOfOneNameWhateverIsIgnored) {
  using enum ChangeKind;
  for (unsigned seed = 0; seed < 200; ++seed) {
    testing::Dice dice(seed);
    for (const ChangeKind kind : {kAddColumn, kDropColumn, kRenameColumn})
      policies[kind] = dice.Below(2) == 0 ? Policy::kApply : Policy::kIgnore;
    progress.tables["s.t"].ignored_columns = {};
    std::vector<std::string> names{"a", "b"};
    Map(names);
    for (int step = 0; step < 12; ++step) {
      const std::string name(1, static_cast<char>('a' + dice.Below(5)));
      if (std::erase(names, name) > 0) {
        Alter({{.kind = kDropColumn, .column = name}});
      } else if (names.empty() || dice.Below(2) == 0) {
        Alter({{.kind = kAddColumn, .column = names.emplace_back(name)}});
      } else {
        Alter({{.kind = kRenameColumn, .column = std::exchange(names.front(), name), .new_name = name}});
      }
      const auto mirrored = NamesOf(Map(names).schema);
      ASSERT_EQ(std::set(mirrored.begin(), mirrored.end()).size(), mirrored.size()) << seed;
    }
    CatchUpWithPolicies({}, progress.tables["s.t"].ignored_columns);
    ASSERT_EQ(NamesOf(Map(names).schema), names) << seed;
  }
}

}  // namespace
}  // namespace freshet
