#pragma once

#include <filesystem>
#include <vector>

#include "core/table_scan.h"
#include "core/target.h"

namespace freshet {

/// Another scan's rows, kept on a local disk until their table can take them.
class SpooledScan final : public TableScan {
 public:
  /// Reads all of `scan`.
  SpooledScan(TableScan& scan, const TableSchema& schema, Target& target, std::size_t threads);
  SpooledScan(const SpooledScan&) = delete;
  SpooledScan& operator=(const SpooledScan&) = delete;
  ~SpooledScan() override;

  Size EstimateSize() override { return size_; }
  Batch SampleKeys(std::size_t /*count*/) override { return sample_; }
  [[nodiscard]] std::size_t SplitCount() const override { return files_.size(); }
  void Read(std::size_t split, const BatchSink& sink) override;

 private:
  SpooledScan() = default;

  Size size_{};
  Batch sample_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace freshet
