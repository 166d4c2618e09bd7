#pragma once

#include <memory>
#include <optional>

#include "core/source.h"
#include "postgres/catalog.h"
#include "postgres/copy_scan.h"
#include "postgres/slots.h"

namespace freshet::postgres {

/// The snapshot that a new slot exports: the task's own slot at its first start, else a temporary one.
class SlotSnapshot final : public Snapshot {
 public:
  /// Makes `position` follow the copied tables from here. Throws kReplan if one is no longer as planned.
  SlotSnapshot(Connection& control, const Setup& setup, const Catalog& planned, LogPosition& position,
               const Attachment& attachment, MemoryBudget budget, std::size_t threads);

  [[nodiscard]] bool StartsLog() const override { return starts_log_; }
  [[nodiscard]] Lsn lsn() const { return lsn_; }
  std::unique_ptr<TableScan> Scan(const MappedTable& table, std::int64_t sequence) override;

 private:
  ExportedSnapshot Export(Connection& control, const Setup& setup, Duration patience);

  ScanOptions options_;
  bool changes_only_;
  bool starts_log_;
  Lsn lsn_ = 0;
  /// Keeps the snapshot alive.
  std::optional<Connection> exporter_;
  std::optional<SnapshotReaders> readers_;
  std::map<std::string, LiveTable> tables_;
};

}  // namespace freshet::postgres
