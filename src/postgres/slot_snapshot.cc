#include "postgres/slot_snapshot.h"

#include <spdlog/spdlog.h>

#include <format>

namespace freshet::postgres {

SlotSnapshot::SlotSnapshot(Connection& control, const Setup& setup, const Catalog& planned, LogPosition& position,
                           const Attachment& attachment, MemoryBudget budget, std::size_t threads)
    : options_{.sequence = 0, .taken_at = {}, .budget = budget, .threads = threads},
      changes_only_(attachment.is_first && setup.settings.start != SourceSettings::Start::kSnapshot),
      starts_log_(position.lsn == 0) {
  const ExportedSnapshot snapshot = changes_only_ && setup.settings.start == SourceSettings::Start::kPosition
                                        ? ExportedSnapshot{.name = "", .lsn = ParseLsn(setup.settings.start_position)}
                                        : Export(control, setup, attachment.patience);
  options_.taken_at = ParseMicros(control.QueryRow(std::format("SELECT {}", kStatementMicros))[0]);
  if (!changes_only_) readers_.emplace(exporter_.value(), snapshot.name);

  Catalog catalog = ReadCatalog(control, setup, position.tables, snapshot.name);
  for (const std::string& name : attachment.copied) {
    const LiveTable* found = catalog.Find(planned.tables.at(name).table);
    if (found == nullptr || !found->table.HasShapeOf(planned.tables.at(name).table) || found->description.problem)
      attachment.ThrowChanged(name);
    tables_.insert(catalog.tables.extract(name));
  }
  for (const auto& [name, live] : tables_) {
    Table& known = position.tables[name];
    if (attachment.followed.contains(name)) continue;
    known.Adopt(live.table);
    known.copied_at = snapshot.lsn;
  }
  lsn_ = snapshot.lsn;
  if (starts_log_) position.lsn = snapshot.lsn;
}

ExportedSnapshot SlotSnapshot::Export(Connection& control, const Setup& setup, Duration patience) {
  // A slot left by a start that committed no table can be made again, and then no second slot is needed.
  const bool renews_slot = setup.OwnsSlot() && starts_log_;
  if (renews_slot) DropSlot(control, setup.slot);
  spdlog::info("Taking a snapshot, once the transactions that are now writing have ended");
  exporter_.emplace(control.Sibling(Connection::Mode::kReplication)).LimitLockWaits(patience);
  return CreateSlot(*exporter_, renews_slot ? setup.slot : "");
}

std::unique_ptr<TableScan> SlotSnapshot::Scan(const MappedTable& table, std::int64_t sequence) {
  if (changes_only_) return nullptr;
  options_.sequence = sequence;
  return std::make_unique<CopyScan>(readers_.value(), tables_.at(table.source), table.decoded, options_);
}

}  // namespace freshet::postgres
