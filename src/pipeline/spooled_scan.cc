#include "pipeline/spooled_scan.h"

#include <arrow/api.h>
#include <arrow/io/file.h>

#include <algorithm>

#include "core/arrow_status.h"
#include "core/parallel.h"
#include "core/spill.h"

namespace freshet {

// It delegates so that the destructor runs if reading fails.
SpooledScan::SpooledScan(TableScan& scan, const TableSchema& schema, Target& target, std::size_t threads)
    : SpooledScan() {
  constexpr double kRowsPerSample = 1000;
  constexpr double kMostSamples = 20'000;
  schema_ = schema.RowSchema();
  size_ = scan.EstimateSize();
  const auto samples = static_cast<std::size_t>(std::min(size_.rows / kRowsPerSample, kMostSamples));
  sample_ =
      samples > 0 && !schema.key.empty() ? scan.SampleKeys(samples) : Unwrap(arrow::RecordBatch::MakeEmpty(schema_));
  while (files_.size() < scan.SplitCount()) files_.push_back(target.NewSpillFile());
  ParallelFor(files_.size(), threads, [&](std::size_t split) {
    const auto file = Unwrap(arrow::io::FileOutputStream::Open(files_[split]));
    scan.Read(split, [&](const Batch& rows) { WriteSpilled(*rows, *file); });
    Check(file->Close());
  });
}

SpooledScan::~SpooledScan() {
  std::error_code left_to_the_target;
  for (const auto& file : files_) std::filesystem::remove(file, left_to_the_target);
}

void SpooledScan::Read(std::size_t split, const BatchSink& sink) {
  const auto file = Unwrap(arrow::io::ReadableFile::Open(files_[split]));
  while (Batch rows = ReadSpilled(*file, schema_)) sink(std::move(rows));
}

}  // namespace freshet
