#include "pipeline/cascade_replay.h"

#include <gtest/gtest.h>

#include <array>
#include <ranges>

#include "core/testing.h"

namespace freshet {
namespace {

/// Each row's parent by its id. Zero stands for NULL.
using Links = std::map<std::int64_t, std::int64_t>;

TableSchema LinkSchema() {
  return {.columns = {{.name = "id", .type = arrow::int64()}, {.name = "parent", .type = arrow::int64()}}, .key = {0}};
}

void AppendLink(BatchBuilder& rows, std::int64_t id, std::int64_t parent) {
  rows.column(0).Append(id);
  parent == 0 ? rows.column(1).AppendNull() : rows.column(1).Append(parent);
}

/// Holds its rows in a map.
class LinkTable final : public TargetTable {
 public:
  void Replace(const Copy& /*copy*/) override {}
  void Extend(const TableSchema& /*schema*/) override {}
  void Seal() override {}
  void Unstage() override {}

  void Stage(const std::string& /*source*/, std::vector<ChangeBatch> changes) override {
    for (const ChangeBatch& batch : changes) {
      const arrow::Int64Array ids(batch.rows->column_data(0));
      const arrow::Int64Array parents(batch.rows->column_data(1));
      for (const auto [row, operation] : std::views::enumerate(batch.operations)) {
        links.erase(ids.Value(row));
        if (operation == Operation::kInsert || operation == Operation::kUpdate)
          links[ids.Value(row)] = parents[row].value_or(0);
      }
    }
  }

  void Find(const std::string& /*source*/, const std::vector<std::string>& /*columns*/, const Filter& filter,
            const BatchSink& sink) override {
    BatchBuilder rows(LinkSchema());
    for (const auto& [id, parent] : links) {
      AppendLink(rows, id, parent);
      rows.EndRow(Operation::kInsert, 0, {});
    }
    const Batch all = rows.Finish().rows;
    if (const RowIndexes picked = filter(*all); !picked.empty()) sink(TakeRows(all, picked));
  }

  Links links;
};

/// A table that refers to itself, and a database that logs only what is asked of it.
class CascadeReplayTest : public ::testing::TestWithParam<std::tuple<unsigned, Action, Action>> {
 protected:
  void Log(Operation operation, std::int64_t id, std::int64_t parent) {
    AppendLink(buffer.Find("tree")->rows, id, parent);
    buffer.EndRow(*buffer.Find("tree"), operation, {}, 0);
  }

  void LogTrigger(Operation operation, std::int64_t id) {
    buffer.Find("link")->rows.column(0).Append(id);
    buffer.EndRow(*buffer.Find("link"), operation, {}, 0);
  }

  void Delete(std::int64_t id) {
    Log(Operation::kDelete, id, 0);
    LogTrigger(Operation::kDelete, id);
    model.erase(id);
    for (std::vector<std::int64_t> gone{id}; !gone.empty();) {
      const std::int64_t parent = gone.back();
      gone.pop_back();
      for (const auto& [child, its_parent] : Links(model)) {
        if (its_parent != parent) continue;
        model[child] = 0;
        if (cascade.on_delete != Action::kCascade) continue;
        model.erase(child);
        gone.push_back(child);
      }
    }
  }

  void Renumber(std::int64_t id, std::int64_t new_id) {
    model[new_id] = model.extract(id).mapped();
    Log(Operation::kBeforeUpdate, id, 0);
    Log(Operation::kUpdate, new_id, model[new_id]);
    LogTrigger(Operation::kBeforeUpdate, id);
    LogTrigger(Operation::kUpdate, new_id);
    for (std::int64_t& parent : model | std::views::values) {
      if (parent == id) parent = cascade.on_update == Action::kCascade ? new_id : 0;
    }
  }

  void ChangeAtRandom() {
    constexpr std::size_t kIds = 25;
    const std::int64_t id = 1 + dice.Below(kIds);
    const std::int64_t other = 1 + dice.Below(kIds);
    const bool exists = model.contains(id);
    if (exists && dice.Below(4) == 0) return Delete(id);
    if (exists && !model.contains(other)) return Renumber(id, other);
    model[id] = model.contains(other) ? other : 0;
    Log(exists ? Operation::kUpdate : Operation::kInsert, id, model[id]);
  }

  testing::Dice dice{std::get<0>(GetParam())};
  Cascade cascade{.name = "link",
                  .parent = "tree",
                  .child = "tree",
                  .referenced = {.columns = {LinkSchema().columns[0]}, .key = {}},
                  .child_columns = {"parent"},
                  .on_delete = std::get<1>(GetParam()),
                  .on_update = std::get<2>(GetParam())};
  Family family{.tables = {{.source = "tree", .target = {}, .schema = LinkSchema()}}, .cascades = {cascade}};
  MemoryBudget budget{64 * kMiB};
  ChangeBuffer buffer{family.Inputs(), 0, budget};
  Links model;
  LinkTable table;
};

TEST_P(CascadeReplayTest, EqualsADatabaseWhereverTheCutsFall) {
  for (int commit = 0; commit < 200; ++commit) {
    for (std::int64_t count = 1 + dice.Below(30); count > 0; --count) ChangeAtRandom();
    buffer.EndTransaction();
    Changes changes = buffer.TakeEnded();
    family.Expand(changes, [&](const std::string&) -> TargetTable& { return table; }, budget);
    table.Stage("tree", std::move(changes.at("tree")));
    ASSERT_EQ(table.links, model) << "at commit " << commit;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, CascadeReplayTest,
                         ::testing::Combine(::testing::Values(1, 2),
                                            ::testing::Values(Action::kCascade, Action::kSetNull),
                                            ::testing::Values(Action::kCascade, Action::kSetNull)));

}  // namespace
}  // namespace freshet
