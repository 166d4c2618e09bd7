#include "lake/gatherer.h"

#include <gtest/gtest.h>

#include "core/key_encoding.h"
#include "core/parallel.h"
#include "core/testing.h"

namespace freshet::lake {
namespace {

const TableSchema& Schema() {
  static const TableSchema kSchema = testing::NotesSchema();
  return kSchema;
}

Batch Notes(std::int64_t first, std::int64_t step, std::int64_t end) {
  BatchBuilder rows(Schema());
  for (std::int64_t id = first; id < end; id += step) {
    testing::AppendNote(rows, id, std::string(100, 'x'));
    rows.EndRow(Operation::kInsert, 0, {});
  }
  return rows.Finish().rows;
}

TEST(Gatherer, DeliversEachRowOnceToItsRangeWhileSpillingFromSeveralThreads) {
  constexpr std::int64_t kRangeSize = 1000;
  constexpr std::int64_t kRows = 40 * kRangeSize;
  constexpr std::int64_t kBatches = 50;
  const testing::TemporaryFolder lake;
  Staging staging(TaskFolder(lake.path(), "task"));
  const Keys lowers = EncodeKeys(Schema(), *Notes(0, kRangeSize, kRows));
  std::vector<std::string> bounds;
  for (const auto lower : *lowers) bounds.emplace_back(lower.value());

  std::vector<testing::Rows> received(bounds.size());
  Gatherer gatherer({4 * kMiB}, staging, [&](std::size_t range, const Batches& rows) {
    for (const Batch& batch : rows) testing::CollectNotes(*batch, received[range]);
  });
  ParallelFor(kBatches, 3, [&](std::size_t batch) {
    const Batch rows = Notes(static_cast<std::int64_t>(batch), kBatches, kRows);
    const auto routed = RouteToRanges(bounds, *EncodeKeys(Schema(), *rows), AllRows(*rows));
    for (std::size_t range = 0; range < routed.size(); ++range) gatherer.Add(range, TakeRows(rows, routed[range]));
  });
  const Path next_file = staging.NewFile();
  EXPECT_NE(next_file.filename(), "1") << "Nothing was spilled.";

  std::int64_t expected = 0;
  for (std::size_t range = 0; range < bounds.size(); ++range) {
    gatherer.Drain(range);
    ASSERT_EQ(received[range].size(), kRangeSize);
    for (const auto& [id, body] : received[range]) ASSERT_EQ(id, expected++);
  }
  EXPECT_TRUE(ListNames(next_file.parent_path()).empty());
}

}  // namespace
}  // namespace freshet::lake
