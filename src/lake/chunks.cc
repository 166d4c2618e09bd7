#include "lake/chunks.h"

#include <arrow/record_batch.h>

#include <utility>

#include "core/arrow_status.h"

namespace freshet::lake {

void ReadInChunks(TableScan& scan, std::size_t split, const Partitioning& partitioning, const WriterOptions& options,
                  const BatchSink& sink) {
  if (partitioning.column.empty()) return scan.Read(split, sink);
  const std::size_t least_bytes = options.budget.routing_bytes() / options.threads / 2;
  Batches waiting;
  std::size_t bytes = 0;
  const auto flush = [&] {
    Batch chunk = waiting.size() == 1 ? waiting[0] : Unwrap(arrow::ConcatenateRecordBatches(waiting));
    waiting.clear();
    bytes = 0;
    sink(std::move(chunk));
  };
  scan.Read(split, [&](Batch rows) {
    bytes += BytesOf(*rows);
    waiting.push_back(std::move(rows));
    if (bytes >= least_bytes) flush();
  });
  if (!waiting.empty()) flush();
}

}  // namespace freshet::lake
