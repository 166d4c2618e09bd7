#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "core/batches.h"
#include "core/memory_budget.h"
#include "lake/staging.h"

namespace freshet::lake {

/// Gathers rows for many files at once, and hands each file's rows on in row groups. Thread-safe.
/// Memory stays within the budget: with too many files for it, waiting rows are spilled to disk.
class Gatherer {
 public:
  /// Calls for one file never overlap.
  using RowGroupSink = std::function<void(std::size_t file, const Batches& rows)>;

  Gatherer(MemoryBudget budget, Staging& staging, RowGroupSink sink);

  void Add(std::size_t file, Batch rows);

  /// Hands on what still waits for one file.
  void Drain(std::size_t file);

  /// Leaves nothing in memory.
  void Vacate() { Relieve(0); }

 private:
  struct Waiting {
    Batches in_memory;
    std::size_t memory_bytes = 0;
    std::size_t spilled_bytes = 0;
  };

  struct Heap {
    Waiting waiting;  ///< Guarded by mutex_.
    std::mutex output;
    Path spill;  ///< Guarded by `output`.
  };

  Heap& HeapOf(std::size_t file);
  void Relieve(std::size_t most_bytes);
  void Spill(Heap& heap);
  Waiting TakeWaiting(Heap& heap, bool for_spill);

  MemoryBudget budget_;
  Staging& staging_;
  RowGroupSink sink_;
  std::mutex mutex_;
  std::map<std::size_t, Heap> heaps_;
  std::size_t memory_bytes_ = 0;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace freshet::lake
