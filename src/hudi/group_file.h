#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/batches.h"
#include "hudi/log_file.h"
#include "hudi/table_state.h"
#include "hudi/write_context.h"
#include "lake/parquet_writer.h"

namespace freshet::hudi {

struct StagedFile {
  lake::Path path;
  FileSize size;
  std::int64_t deletes = 0;
};

/// One base or log file of a file group, while it is being written to staging.
class GroupFile {
 public:
  /// It is the base file if the group has none.
  GroupFile(const WriteContext& context, const FileGroup& group, Instant instant);

  [[nodiscard]] std::int64_t bytes() const { return file_->size(); }

  /// Rows that lack the meta columns are stamped as written by this file's instant.
  void WriteRowGroup(const Batches& rows, bool may_spread);

  StagedFile Finish(const std::vector<std::string>& deleted_keys);

 private:
  Batch WithMeta(const Batch& rows);
  std::shared_ptr<arrow::StringArray> NextSeqnos(std::int64_t count) const;
  [[nodiscard]] std::shared_ptr<arrow::StringArray> NewRecordKeys(const arrow::RecordBatch& rows,
                                                                  std::shared_ptr<arrow::StringArray> seqnos) const;
  void Start(const arrow::RecordBatch& sample);

  const WriteContext& context_;
  Instant instant_;
  bool is_base_;
  std::string partition_;
  std::string file_name_;
  StagedFile staged_;
  std::string seqno_prefix_;
  std::shared_ptr<storage::OutputFile> file_;
  std::optional<ParquetBlockFrame> frame_;
  std::optional<lake::ParquetWriter> parquet_;
};

}  // namespace freshet::hudi
