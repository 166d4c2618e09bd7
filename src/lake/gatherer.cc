#include "lake/gatherer.h"

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <arrow/ipc/api.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/arrow_status.h"
#include "core/spill.h"

namespace freshet::lake {

Gatherer::Gatherer(MemoryBudget budget, Staging& staging, RowGroupSink sink)
    : budget_(budget), staging_(staging), sink_(std::move(sink)) {}

Gatherer::Heap& Gatherer::HeapOf(std::size_t file) {
  const std::scoped_lock lock(mutex_);
  return heaps_[file];
}

void Gatherer::Add(std::size_t file, Batch rows) {
  const std::size_t bytes = BytesOf(*rows);
  std::unique_lock lock(mutex_);
  if (!schema_) schema_ = rows->schema();
  Waiting& waiting = heaps_[file].waiting;
  waiting.in_memory.push_back(std::move(rows));
  waiting.memory_bytes += bytes;
  memory_bytes_ += bytes;
  const std::size_t total = waiting.memory_bytes + waiting.spilled_bytes;
  lock.unlock();
  // Only the call that fills the row group writes it, so that other threads go on instead of queueing behind.
  if (total >= budget_.row_group_bytes() && total - bytes < budget_.row_group_bytes()) Drain(file);
  Relieve(budget_.routing_bytes());
}

Gatherer::Waiting Gatherer::TakeWaiting(Heap& heap, bool for_spill) {
  const std::scoped_lock lock(mutex_);
  Waiting taken = std::exchange(heap.waiting, {});
  memory_bytes_ -= taken.memory_bytes;
  if (for_spill) heap.waiting.spilled_bytes = taken.spilled_bytes + taken.memory_bytes;
  return taken;
}

void Gatherer::Drain(std::size_t file) {
  Heap& heap = HeapOf(file);
  const std::scoped_lock lock(heap.output);
  Waiting waiting = TakeWaiting(heap, /*for_spill=*/false);
  Batches rows;
  if (waiting.spilled_bytes > 0) {
    const auto spill = OpenFile(heap.spill);
    while (Batch batch = ReadSpilled(*spill, schema_)) rows.push_back(std::move(batch));
    Remove(heap.spill);
  }
  rows.append_range(std::exchange(waiting.in_memory, {}));
  if (!rows.empty()) sink_(file, rows);
}

void Gatherer::Spill(Heap& heap) {
  const std::scoped_lock lock(heap.output);
  const Waiting waiting = TakeWaiting(heap, /*for_spill=*/true);
  if (waiting.in_memory.empty()) return;
  if (heap.spill.empty()) heap.spill = staging_.NewFile();
  const auto file = Unwrap(arrow::io::FileOutputStream::Open(heap.spill.native(), /*append=*/true));
  WriteSpilled(*Unwrap(arrow::ConcatenateRecordBatches(waiting.in_memory)), *file);
  Check(file->Close());
}

void Gatherer::Relieve(std::size_t most_bytes) {
  std::unique_lock lock(mutex_);
  if (memory_bytes_ <= most_bytes) return;
  std::vector<std::pair<std::size_t, std::size_t>> by_size;
  by_size.reserve(heaps_.size());
  for (const auto& [file, heap] : heaps_) by_size.emplace_back(heap.waiting.memory_bytes, file);
  std::ranges::sort(by_size, std::greater());
  // Well below the limit, so that thousands of small heaps are not sorted again for each batch.
  for (const auto& [bytes, file] : by_size) {
    if (memory_bytes_ <= most_bytes / 8 * 7) return;
    lock.unlock();
    // A smallish row group is a lesser evil than writing the rows twice.
    bytes >= budget_.row_group_bytes() / 4 ? Drain(file) : Spill(HeapOf(file));
    lock.lock();
  }
}

}  // namespace freshet::lake
