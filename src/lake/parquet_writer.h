#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/batches.h"

namespace parquet::arrow {
class FileWriter;
}

namespace freshet::lake {

/// Writes one Parquet file in the encodings that every reader takes: v1 pages, plain or dictionary, Zstandard.
class ParquetWriter {
 public:
  /// Hive 2 and 3 read only the second as timestamps.
  enum class Timestamps : std::uint8_t { kMicros, kInt96 };

  /// `sample` gives the schema, and decides which columns get a dictionary. Text columns get statistics only if
  /// they are in `key_columns`, since those cost much and seldom help.
  ParquetWriter(std::shared_ptr<arrow::io::OutputStream> sink, const arrow::RecordBatch& sample,
                const std::vector<std::string>& key_columns, Timestamps timestamps);
  ~ParquetWriter();

  /// With `may_spread`, large batches are encoded a column to a thread, which costs one more copy.
  void WriteRowGroup(const Batches& batches, bool may_spread);

  /// Writes the footer, and leaves the sink open.
  void Finish();

 private:
  std::shared_ptr<arrow::io::OutputStream> sink_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace freshet::lake
