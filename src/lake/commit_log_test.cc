#include "lake/commit_log.h"

#include <gmock/gmock.h>

#include <format>

#include "core/testing.h"

namespace freshet::lake {
namespace {

using ::testing::HasSubstr;

CommitRecord RecordAt(std::string position) {
  CommitRecord record;
  record.checkpoint.position = std::move(position);
  return record;
}

class CommitLogTest : public ::testing::Test {
 protected:
  testing::TemporaryFolder lake;
  TaskFolder folder{lake.path(), "task"};
};

TEST_F(CommitLogTest, FencesAWriterThatWasOvertaken) {
  for (const int successors_commits : {1, 20}) {
    CommitLog paused(folder);
    CommitLog successor(folder);
    for (int count = 0; count < successors_commits; ++count) successor.Append(RecordAt("successor"));

    EXPECT_EQ(testing::ProblemOf([&] { paused.Append(RecordAt("paused")); }).value().kind, ErrorKind::kConflict);
    EXPECT_EQ(CommitLog(folder).last().checkpoint.position, "successor");
  }
}

TEST_F(CommitLogTest, ASuccessorFinishesACommitThatWasWonButHalfPublished) {
  const Path table = lake.path() / "table";
  {
    Staging staging(folder);
    CommitRecord record = RecordAt("won");
    record.publication = {.hidden = {{.from = staging.NewFile("rows"), .to = table / "data"}},
                          .revealing = {{.from = staging.NewFile("done"), .to = table / "instant"}}};
    staging.Pin(record.publication);
    CommitLog(folder).Append(record);
    Publish({.hidden = record.publication.hidden, .revealing = {}}, /*is_replay=*/false);
  }
  Publish(CommitLog(folder).last().publication, /*is_replay=*/true);
  EXPECT_EQ(ReadFile(table / "data"), "rows");
  EXPECT_EQ(ReadFile(table / "instant"), "done");
}

TEST_F(CommitLogTest, ARecordHoldsOnlyTheTablesThatChangedYetReadsBackWhole) {
  CommitLog log(folder);
  CommitRecord record = RecordAt("0\n" + std::string(10'000, 't'));
  testing::Dice dice(1);
  for (int table = 0; table < 500; ++table) {
    record.checkpoint.progress.tables[std::to_string(table)].copied = table;
    record.versions[std::to_string(table)] = "first";
  }
  for (int commit = 1; commit <= 40; ++commit) {
    const std::string table = std::to_string(dice.Below(5));
    ++record.checkpoint.progress.tables[table].inserts;
    record.versions[table] = std::to_string(commit);
    record.checkpoint.position[0] = static_cast<char>('A' + commit);
    if (commit % 9 == 0) record.checkpoint.position += "more";
    if (commit % 13 == 0) record.versions.erase(std::to_string(commit));
    if (commit % 17 == 0) record.checkpoint.progress.tables.erase(std::to_string(commit));
    log.Append(record);

    const CommitRecord read = CommitLog(folder).last();
    EXPECT_EQ(read.checkpoint.position, record.checkpoint.position);
    EXPECT_TRUE(read.checkpoint.progress.tables == record.checkpoint.progress.tables);
    EXPECT_EQ(read.versions, record.versions);
    EXPECT_LT(ReadFile(folder.path() / "commits" / std::format("{:020}.json", commit)).size(), 1000);
  }
  EXPECT_LE(ListNames(folder.path() / "commits").size(), 6);
}

TEST_F(CommitLogTest, ReadsFormatOne) {
  CreateFolders(folder.path() / "commits");
  CreateIfAbsent(folder.path() / "commits" / "00000000000000000007.json", R"({
      "format": 1, "hidden": [], "revealing": [], "versions": {"public.a": "20270102030405006"},
      "checkpoint": {"position": "0/1 {}", "sequence": 9, "watermark_micros": 5, "tables": {"public.a": {
          "target": ["shop", "a"], "state": "streaming", "copied": 3, "inserts": 0, "updates": 0, "deletes": 0}}}})");
  const CommitRecord record = CommitLog(folder).last();
  EXPECT_EQ(record.checkpoint.position, "0/1 {}");
  EXPECT_EQ(record.checkpoint.progress.Watermark(), Timestamp(std::chrono::microseconds(5)));
  EXPECT_EQ(record.checkpoint.progress.tables.at("public.a").copied, 3);
  EXPECT_EQ(record.versions.at("public.a"), "20270102030405006");
}

TEST_F(CommitLogTest, RefusesANewerFormat) {
  CreateFolders(folder.path() / "commits");
  CreateIfAbsent(folder.path() / "commits" / "00000000000000000001.json", R"({"format": 3})");
  EXPECT_THAT(testing::ProblemOf([&] { CommitLog{folder}; }).value().cause, HasSubstr("newer release"));
}

}  // namespace
}  // namespace freshet::lake
