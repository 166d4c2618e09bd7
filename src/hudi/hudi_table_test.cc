#include "hudi/hudi_table.h"

#include <gtest/gtest.h>

#include <set>

#include "core/testing.h"
#include "hudi/table_reader.h"

namespace freshet::hudi {
namespace {

using testing::Rows;

struct Scenario {
  unsigned seed;
  bool keyed;
  bool copy_on_write;
  Partitioning partitioning{};
};

/// With a column, rows move between partitions as they change.
Partitioning ByDay(std::string_view column) {
  return {.layout = std::string(kDailyLayout), .column = std::string(column), .timezone = "UTC"};
}

/// Applies random changes to a table and to a model, with chores overlapping commits, and compares the two.
class HudiTableTest : public ::testing::TestWithParam<Scenario> {
 protected:
  void Reopen() {
    chore.reset();
    const TableLayout layout{.format = GetParam().copy_on_write ? TableFormat::kCopyOnWrite : TableFormat::kMergeOnRead,
                             .partitioning = GetParam().partitioning};
    const lake::WriterOptions options{.file_bytes = 32 * kKiB,
                                      .compact_within = Duration(10),
                                      .retention = Duration(0),
                                      .budget = {4 * kMiB},
                                      .threads = 2};
    table.emplace(lake::TableLocation{.name = {"db", "notes"}, .path = path, .layout = layout}, options, staging);
  }

  void Commit() {
    lake::Publication publication;
    table->Prepare(publication);
    lake::Publish(publication, /*is_replay=*/false);
    if (!chore) table->Clean();
  }

  void Add(BatchBuilder& rows, Operation operation, std::int64_t id, const std::optional<std::string>& body) {
    testing::AppendNote(rows, id, body);
    rows.EndRow(operation, ++sequence, Timestamp(std::chrono::days(dice.Below(3))));
  }

  std::int64_t NewId() {
    if (!GetParam().keyed) return dice.Below(300);
    std::int64_t id = dice.Below(2) == 0 ? sequence : dice.Below(1 + sequence);
    while (model.contains(id)) ++id;
    return id;
  }

  std::string NewBody() { return dice.Text("abcdefgh", GetParam().keyed ? 200 : 1); }

  void AddRandomChange(BatchBuilder& rows, bool shrinking) {
    const auto old = model.lower_bound(dice.Below(model.empty() ? 1 : 1 + model.rbegin()->first));
    const std::int64_t choice = dice.Below(10);
    if (old == model.end() || choice < (shrinking ? 1 : 5)) {
      const auto added = model.emplace(NewId(), NewBody());
      return Add(rows, Operation::kInsert, added->first, added->second);
    }
    const auto [id, body] = *old;
    model.erase(old);
    if (choice < (shrinking ? 8 : 6)) return Add(rows, Operation::kDelete, id, body);
    const std::int64_t new_id = dice.Below(3) == 0 ? NewId() : id;
    const bool unsent = GetParam().keyed && dice.Below(2) == 0;
    const auto updated = model.emplace(new_id, unsent ? body : NewBody());
    if (new_id != id || !GetParam().keyed) Add(rows, Operation::kBeforeUpdate, id, body);
    Add(rows, Operation::kUpdate, new_id, unsent ? std::nullopt : std::optional(updated->second));
  }

  void StageRandomChanges(bool shrinking) {
    std::vector<ChangeBatch> batches;
    BatchBuilder rows(schema);
    for (std::int64_t count = 1 + dice.Below(3); count > 0; --count) {
      for (std::int64_t changes = 1 + dice.Below(80); changes > 0; --changes) AddRandomChange(rows, shrinking);
      if (dice.Below(200) == 0) {
        Add(rows, Operation::kTruncate, 0, "");
        model.clear();
      }
      batches.push_back(rows.Finish());
    }
    table->Stage("notes", std::move(batches));
  }

  void TendChore() {
    if (chore && dice.Below(2) == 0) {
      std::exchange(chore, nullptr)->Stage();
      Commit();
    }
    if (chore) return;
    chore = table->NextChore(/*only_overdue=*/false);
    if (chore) chore->Run({});
  }

  void ExpectTableEqualsModel() {
    const TableReader reader(path);
    Rows rows;
    for (const FileSlice& slice : reader.slices()) {
      reader.Read(slice, reader.schema(), [&](const Batch& batch) { testing::CollectNotes(*batch, rows); });
      ExpectOneChangePerKeyAndCommit(slice);
    }
    most_groups = std::max(most_groups, reader.slices().size());
    using Sorted = std::multiset<Rows::value_type>;
    ASSERT_TRUE(Sorted(rows.begin(), rows.end()) == Sorted(model.begin(), model.end())) << "at change " << sequence;
  }

  static void ExpectOneChangePerKeyAndCommit(const FileSlice& slice) {
    std::set<std::pair<Instant, std::string>> seen;
    for (const lake::Path& log : slice.logs) {
      for (LogBlock& block : ReadLogFile(log)) {
        for (int part = 0; block.rows && part < block.rows->PartCount(); ++part) {
          block.rows->Read(part, arrow::schema({{std::string(kRecordKeyField), arrow::utf8()}}),
                           [&](const Batch& keys) {
                             for (const auto key : arrow::StringArray(keys->column_data(0)))
                               block.deleted_keys.emplace_back(key.value());
                           });
        }
        for (const std::string& key : block.deleted_keys)
          ASSERT_TRUE(seen.emplace(block.instant, key).second) << log.string();
      }
    }
  }

  testing::Dice dice{GetParam().seed};
  testing::TemporaryFolder folder;
  lake::Path path = folder.path() / "notes";
  lake::Staging staging{lake::TaskFolder(folder.path(), "task")};
  TableSchema schema = testing::NotesSchema(GetParam().keyed);
  std::optional<HudiTable> table;
  std::unique_ptr<lake::Chore> chore;
  Rows model;
  std::int64_t sequence = 0;
  std::size_t most_groups = 0;
};

TEST_P(HudiTableTest, EqualsAModelThroughSplitsMergesCleaningAndRestarts) {
  constexpr int kCommits = 90;
  Reopen();
  table->Replace({.source = "notes", .schema = schema, .scan = nullptr, .sequence = 1});
  Commit();
  for (int commit = 0; commit < kCommits && !HasFailure(); ++commit) {
    for (std::int64_t parts = 1 + dice.Below(2); parts > 0; --parts) StageRandomChanges(commit > kCommits * 2 / 3);
    Commit();
    ExpectTableEqualsModel();
    TendChore();
    ExpectTableEqualsModel();
    if (dice.Below(20) == 0) Reopen();
  }
  EXPECT_GT(most_groups, 1);
}

INSTANTIATE_TEST_SUITE_P(Seeds, HudiTableTest,
                         ::testing::Values(Scenario{1, true, false}, Scenario{2, true, false},
                                           Scenario{3, false, false}, Scenario{4, true, true}, Scenario{5, false, true},
                                           Scenario{6, true, false, ByDay("")}, Scenario{7, false, false, ByDay("")},
                                           Scenario{8, true, false, ByDay(kExecuteTimeField)},
                                           Scenario{9, true, true, ByDay(kExecuteTimeField)}));

}  // namespace
}  // namespace freshet::hudi
