#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hudi/names.h"
#include "lake/files.h"
#include "lake/parquet_reader.h"
#include "storage/output_file.h"

/// Hudi's log format: a run of blocks, each holding rows, deleted keys or a command.
namespace freshet::hudi {

struct LogBlock {
  Instant instant;
  /// Null unless this is a data block.
  std::unique_ptr<lake::RowParts> rows{};
  std::vector<std::string> deleted_keys{};
  /// Set for a command that voids the blocks of that instant.
  Instant rolls_back{};
};

/// Reads the blocks' frames and deletes. Rows are read when asked for.
std::vector<LogBlock> ReadLogFile(const lake::Path& path);

/// Frames one Parquet file, which the caller writes to `file` between construction and Finish().
class ParquetBlockFrame {
 public:
  ParquetBlockFrame(storage::OutputFile& file, const Instant& instant, std::string_view avro_schema);
  void Finish();

 private:
  storage::OutputFile& file_;
  std::int64_t start_;
  std::int64_t content_start_;
};

void WriteDeleteBlock(storage::OutputFile& file, const Instant& instant, std::string_view avro_schema,
                      const std::string& partition, std::span<const std::string> record_keys);

}  // namespace freshet::hudi
