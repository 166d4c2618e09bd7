#include "log/log_table.h"

#include <gtest/gtest.h>

#include "core/testing.h"
#include "hive/hive_table.h"
#include "hudi/hudi_log.h"
#include "hudi/table_reader.h"
#include "lake/parquet_reader.h"

namespace freshet::log {
namespace {

/// Applies random changes, many with unsent cells, to a log of either format and to a model of its rows.
class ChangeLogTest : public ::testing::TestWithParam<std::tuple<unsigned, TableFormat>> {
 protected:
  [[nodiscard]] static bool IsHive() { return std::get<1>(GetParam()) == TableFormat::kHive; }

  void Reopen() {
    const lake::TableLocation location{
        .name = {"db", "notes"},
        .path = path,
        .layout = {.format = std::get<1>(GetParam()),
                   .is_log = true,
                   .partitioning = {.layout = std::string(kDailyLayout), .timezone = "UTC"}}};
    const lake::WriterOptions options{.file_bytes = 32 * kKiB,
                                      .compact_within = Duration(10),
                                      .retention = Duration(0),
                                      .budget = {4 * kMiB},
                                      .threads = 2};
    if (IsHive()) {
      table = std::make_unique<hive::HiveTable>(location, options, staging);
    } else {
      table = std::make_unique<hudi::HudiLog>(location, options, staging);
    }
  }

  void Commit() {
    lake::Publication publication;
    table->Prepare(publication);
    lake::Publish(publication, /*is_replay=*/false);
    table->Clean();
  }

  void Add(BatchBuilder& rows, Operation operation, std::int64_t id, const std::string& body, bool is_sent = true) {
    testing::AppendNote(rows, id, is_sent ? std::optional(body) : std::nullopt);
    ++sequence;
    rows.EndRow(operation, sequence, Timestamp(std::chrono::days(sequence / 150)));
    history.emplace(sequence, body);
  }

  void AddRandomChange(BatchBuilder& rows) {
    const std::int64_t id = dice.Below(200);
    const auto old = current.extract(id);
    const std::int64_t choice = dice.Below(400);
    if (choice == 0) {
      current.clear();
      return Add(rows, Operation::kTruncate, 0, "");
    }
    if (old && choice < 60) return Add(rows, Operation::kDelete, id, old.mapped());
    const std::int64_t new_id = old && choice < 120 && !current.contains(id + 1) ? id + 1 : id;
    if (new_id != id) Add(rows, Operation::kBeforeUpdate, id, old.mapped());
    const bool is_sent = !old || dice.Below(2) == 0;
    const auto row = current.emplace(new_id, is_sent ? dice.Text("abcdefgh", 100) : old.mapped());
    Add(rows, old ? Operation::kUpdate : Operation::kInsert, new_id, row->second, is_sent);
  }

  /// Each row's body, by its sequence number.
  [[nodiscard]] testing::Rows ReadHistory() const {
    std::vector<lake::Path> files;
    if (IsHive()) {
      for (const std::string& name : lake::ListFiles(path)) {
        if (name.ends_with(".parquet")) files.push_back(path / name);
      }
    } else {
      for (const hudi::FileSlice& slice : hudi::TableReader(path).slices()) files.push_back(slice.base);
    }
    testing::Rows rows;
    const auto columns = arrow::schema({{std::string(kSequenceField), arrow::int64()}, {"body", arrow::utf8()}});
    for (const lake::Path& file : files) {
      lake::ParquetReader reader(lake::OpenFile(file));
      for (int part = 0; part < reader.PartCount(); ++part) {
        reader.Read(part, columns, [&](const Batch& batch) {
          testing::CollectNotes(*batch->RenameColumns({"id", "body"}).ValueOrDie(), rows);
        });
      }
    }
    return rows;
  }

  testing::Dice dice{std::get<0>(GetParam())};
  testing::TemporaryFolder folder;
  lake::Path path = folder.path() / "notes";
  lake::Staging staging{lake::TaskFolder(folder.path(), "task")};
  TableSchema schema = testing::NotesSchema();
  std::unique_ptr<lake::TableWriter> table;
  testing::Rows current;
  testing::Rows history;
  std::int64_t sequence = 1;
};

TEST_P(ChangeLogTest, HasEveryChangeWholeAndFindsTheCurrentRows) {
  Reopen();
  table->Replace({.source = "notes", .schema = schema, .scan = nullptr, .sequence = 1});
  for (int commit = 0; commit < 25 && !HasFailure(); ++commit) {
    for (std::int64_t parts = 1 + dice.Below(2); parts > 0; --parts) {
      BatchBuilder rows(schema);
      for (std::int64_t count = 1 + dice.Below(100); count > 0; --count) AddRandomChange(rows);
      table->Stage("notes", {rows.Finish()});
    }
    testing::Rows found;
    table->Find("notes", {"body"}, AllRows, [&](const Batch& rows) { testing::CollectNotes(*rows, found); });
    EXPECT_EQ(found, current);
    Commit();
    if (const auto chore = table->NextChore(/*only_overdue=*/false)) {
      chore->Run({});
      chore->Stage();
      Commit();
    }
    EXPECT_EQ(ReadHistory(), history);
    if (dice.Below(5) == 0) Reopen();
    EXPECT_EQ(table->LastSequence(), sequence);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ChangeLogTest,
                         ::testing::Combine(::testing::Values(1U, 2U),
                                            ::testing::Values(TableFormat::kHive, TableFormat::kMergeOnRead)));

}  // namespace
}  // namespace freshet::log
