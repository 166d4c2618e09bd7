#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "log/log_table.h"

namespace freshet::hive {

/// Empty unless Freshet has written to it.
std::optional<TableSchema> ReadShape(const lake::Path& table);

/// A change log as plain Parquet files, each of which readers see as soon as it is moved into its partition.
/// Files are never merged, as no reader could be shown that in one step.
class HiveTable final : public log::LogTable {
 public:
  HiveTable(lake::TableLocation its_location, lake::WriterOptions options, lake::Staging& its_staging);

  [[nodiscard]] std::string Version() const override { return version_; }
  [[nodiscard]] const TableSchema& Schema() const override { return schema_; }
  [[nodiscard]] bool HasStaged() const override { return has_begun_; }
  void Seal() override;
  void Unstage() override;
  void Prepare(lake::Publication& publication) override;

 private:
  class File;

  void Begin() override { has_begun_ = true; }
  void Reshape(const TableSchema& schema) override;
  std::unique_ptr<log::OpenFile> NewFile(const std::string& partition) override;
  std::vector<log::StoredFile> ListFiles() override;

  std::string version_;
  TableSchema schema_;
  bool has_begun_ = false;
  std::mutex mutex_;
  lake::Publication staged_;
  /// How many of those are sealed.
  std::size_t sealed_ = 0;
  /// Relative to the table. Listed when they are first needed.
  std::optional<std::vector<std::string>> published_;
};

}  // namespace freshet::hive
