#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/source.h"
#include "mysql/catalog.h"
#include "mysql/copy/copy_scan.h"
#include "task/task.h"

namespace freshet::mysql {

/// Open transactions on the tables to copy, placed in the binlog.
class TableSnapshot final : public Snapshot {
 public:
  /// `planned` has what the catalog said of those tables and their ancestors, by the names that they are mirrored
  /// under. Makes `position` follow the tables from here. Throws kReplan if one is no longer as planned.
  TableSnapshot(Connection& control, Catalog& catalog, const Task& task,
                const std::map<std::string, LiveTable>& planned, const Attachment& attachment, LogPosition& position);

  [[nodiscard]] bool StartsLog() const override { return starts_log_; }
  /// It has every transaction before this.
  [[nodiscard]] const Place& place() const { return place_; }
  std::unique_ptr<TableScan> Scan(const MappedTable& table, std::int64_t sequence) override;

 private:
  ScanOptions options_;
  bool starts_log_;
  Place place_;
  /// Null if the tables start empty.
  std::unique_ptr<SnapshotReaders> readers_;
  std::map<std::string, CopyScan::Source> sources_;
};

}  // namespace freshet::mysql
