#include "postgres/pgoutput.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "postgres/slots.h"
#include "postgres/values.h"

namespace freshet::postgres {
namespace {

enum CellKind : char { kNull = 'n', kUnsent = 'u', kText = 't', kBinary = 'b' };

bool IsPlainText(Oid type) {
  constexpr Oid kTextOid = 25;
  constexpr Oid kVarcharOid = 1043;
  return type == kTextOid || type == kVarcharOid;
}

[[noreturn]] void ThrowStaleTable(const Table& table, const std::string& reason) {
  ThrowStale(table.name.Qualified(), reason);
}

}  // namespace

PgoutputDecoder::PgoutputDecoder(LogPosition& position, ChangeBuffer& buffer, Advisers advisers)
    : position_(position), buffer_(buffer), advisers_(std::move(advisers)) {
  for (auto& [name, table] : position_.tables) {
    (table.is_gone ? gone_ : live_)[table.oid] = &table;
    has_partitioned_ |= table.is_partitioned;
  }
}

void PgoutputDecoder::Reach(Lsn lsn) {
  if (in_transaction_) return;
  if (expects_last_commit_ && lsn > position_.last_commit.lsn) throw Error(ForkedHistory(position_));
  position_.lsn = std::max(position_.lsn, lsn);
}

void PgoutputDecoder::DecodeBegin(ByteReader in) {
  commit_lsn_ = in.Read<Lsn>();
  const auto micros = static_cast<std::int64_t>(in.Read<std::uint64_t>() + kEpochMicros);
  commit_time_ = Timestamp(std::chrono::microseconds(micros));
  in_transaction_ = true;
  if (!expects_last_commit_ || commit_lsn_ < position_.last_commit.lsn) return;
  if (position_.last_commit != CommitStamp{commit_lsn_, micros}) throw Error(ForkedHistory(position_));
  expects_last_commit_ = false;
}

void PgoutputDecoder::Decode(std::string_view message) {
  ByteReader in(message);
  switch (const char kind = in.Read<char>()) {
    case 'I':
    case 'U':
    case 'D':
      return DecodeChange(kind, in);
    case 'B':
      return DecodeBegin(in);
    case 'C': {
      in.Take(1 + sizeof(Lsn));  // Flags, and the start of the commit record again.
      const auto end = in.Read<Lsn>();
      in_transaction_ = false;
      buffer_.EndTransaction();
      if (commit_lsn_ >= position_.lsn) position_.last_commit = {commit_lsn_, commit_time_.time_since_epoch().count()};
      return Reach(end);
    }
    case 'R':
      return DecodeRelation(in);
    case 'T':
      return DecodeTruncate(in);
    case 'M':  // A logical message: a marker matters only by its position.
    case 'O':  // The origin of a replicated transaction.
    case 'Y':  // A type's name.
      return;
    default:
      ThrowDamaged(std::format("pgoutput sent a message of unknown type {:#04x}.", static_cast<unsigned char>(kind)));
  }
}

void PgoutputDecoder::DecodeRelation(ByteReader in) {
  Relation relation;
  relation.oid = in.Read<Oid>();
  relation.name.container = in.ReadZeroTerminated();
  relation.name.table = in.ReadZeroTerminated();
  in.Take(1);  // The kind of identity.
  for (auto count = in.Read<std::uint16_t>(); count > 0; --count) {
    const bool is_identity = (in.Read<std::uint8_t>() & 1) != 0;
    relation.columns.push_back({.name = std::string(in.ReadZeroTerminated()),
                                .type = in.Read<Oid>(),
                                .modifier = in.Read<std::int32_t>(),
                                .is_identity = is_identity});
  }

  auto& mirrors = relations_[relation.oid] = {};
  const auto live = live_.find(relation.oid);
  const auto gone = gone_.find(relation.oid);
  for (Table* table :
       {live == live_.end() ? RootOf(relation.oid) : live->second, gone == gone_.end() ? nullptr : gone->second}) {
    relation.table = table;
    relation.rows = table == nullptr ? nullptr : buffer_.Find(table->name.Qualified());
    if (relation.rows != nullptr) mirrors.push_back(relation);
  }
  just_described_ = relation.oid;
}

Table* PgoutputDecoder::RootOf(Oid relation) {
  if (!has_partitioned_) return nullptr;
  // A partition is described just after the root that it is published through, or alone if published as itself.
  auto root = live_.find(just_described_);
  if (root == live_.end() || !root->second->is_partitioned) root = live_.find(advisers_.find_root(relation));
  if (root == live_.end()) return nullptr;
  // One that comes and goes between two looks at the catalog takes its rows with it, so the next look must miss it.
  if (commit_lsn_ >= std::max(position_.lsn, root->second->copied_at))
    root->second->fingerprint.partitions.try_emplace(relation);
  return root->second;
}

std::optional<std::vector<std::size_t>> PgoutputDecoder::FindPlaces(const Relation& relation) const {
  const Table& table = *relation.table;
  std::vector<std::size_t> places;
  for (const Field& field : table.fields) {
    const bool is_early = commit_lsn_ < field.settled_at;
    if (places.size() == relation.columns.size() && is_early) continue;
    const auto column = std::ranges::find(relation.columns, field.name, &WireColumn::name);
    if (column == relation.columns.end()) return std::nullopt;
    const bool is_narrower = column->type == field.type || (IsPlainText(column->type) && IsPlainText(field.type));
    if (!column->HasTypeOf(field) && !(is_early && is_narrower)) return std::nullopt;
    places.push_back(static_cast<std::size_t>(column - relation.columns.begin()));
  }
  // Partitions may order their columns in any way, but a plain table's can only move by being renamed.
  const bool fits = places.size() == relation.columns.size() &&
                    (relation.oid != table.oid || std::ranges::is_sorted(places)) &&
                    std::ranges::all_of(table.key, [&](std::size_t field) { return field < places.size(); });
  return fits ? std::optional(places) : std::nullopt;
}

void PgoutputDecoder::Bind(Relation& relation) {
  Table& table = *relation.table;
  auto found = FindPlaces(relation);
  if (!found) {
    // Without a cut, the new shape would be forgotten and met again.
    if (!advisers_.meet_new_columns(table, relation.columns) || !buffer_.CanCut())
      ThrowStaleTable(table, "has other columns");
    throw Error({.kind = ErrorKind::kReplan, .cause = std::format("Table {} was altered.", table.name.Qualified())});
  }
  std::vector<std::size_t> places = *std::move(found);
  const auto is_identity = [&](std::size_t field) {
    return field >= places.size() || relation.columns[places[field]].is_identity;
  };
  const bool names_rows = table.key.empty() ? std::ranges::all_of(relation.columns, &WireColumn::is_identity)
                                            : std::ranges::all_of(table.key, is_identity) &&
                                                  std::ranges::all_of(relation.rows->target_key, is_identity);
  // A root's own identity says nothing of its partitions'.
  const bool is_root = table.is_partitioned && relation.oid == table.oid;
  if (!names_rows && !is_root) ThrowStaleTable(table, "has another replica identity");
  relation.places = std::move(places);
  for (const std::string& label : table.fingerprint.enum_labels | std::views::values)
    relation.enum_labels.insert(label);
}

/// Null if the lake has this change already, or does not want it.
PgoutputDecoder::Relation* PgoutputDecoder::RelationToApply(Oid oid) {
  just_described_ = 0;
  const auto found = relations_.find(oid);
  if (found == relations_.end() || !in_transaction_) ThrowDamaged("pgoutput sent a change out of order.");
  for (Relation& relation : found->second) {
    Table& table = *relation.table;
    if (commit_lsn_ < std::max(position_.lsn, table.copied_at)) continue;
    if (!relation.places && relation.oid == table.oid && relation.name != table.name) {
      advisers_.meet_new_name(table);
      if (!table.is_followed()) continue;
    }
    if (!relation.places) Bind(relation);
    return &relation;
  }
  return nullptr;
}

void PgoutputDecoder::ReadTuple(ByteReader& in, const Relation& relation, Tuple& tuple) {
  if (in.Read<std::uint16_t>() != relation.columns.size()) ThrowDamaged("pgoutput sent a row of the wrong width.");
  tuple.resize(relation.columns.size());
  for (Cell& cell : tuple) {
    cell.kind = in.Read<char>();
    cell.bytes = cell.kind == kBinary || cell.kind == kText ? in.Take(in.Read<std::uint32_t>()) : std::string_view();
  }
}

/// An old tuple's NULL may only mean "not part of the identity", but an unsent value is never NULL.
void PgoutputDecoder::FillFromOld() {
  for (auto [cell, old] : std::views::zip(new_, old_)) {
    if (cell.kind == kUnsent && old.kind != kNull) cell = old;
  }
}

bool PgoutputDecoder::IdentityChanged(const Relation& relation) const {
  const std::vector<std::size_t>& places = relation.places.value();
  const auto has_changed = [&](std::size_t field) {
    if (field >= places.size()) return false;
    const auto& [before, after] = std::tie(old_[places[field]], new_[places[field]]);
    return before.bytes != after.bytes || before.kind != after.kind;
  };
  return relation.table->key.empty() || std::ranges::any_of(relation.table->key, has_changed) ||
         std::ranges::any_of(relation.rows->target_key, has_changed);
}

void PgoutputDecoder::DecodeChange(char kind, ByteReader in) {
  Relation* relation = RelationToApply(in.Read<Oid>());
  if (relation == nullptr) return;
  const char first_tuple = in.Read<char>();
  const bool has_old = first_tuple != 'N';
  if (has_old) ReadTuple(in, *relation, old_);
  if (has_old ? kind == 'I' : kind == 'D') ThrowDamaged("pgoutput sent the wrong tuples for a change.");
  if (kind == 'D') return AppendRow(*relation, old_, Operation::kDelete);

  if (has_old) in.Take(1);
  ReadTuple(in, *relation, new_);
  if (kind == 'I') return AppendRow(*relation, new_, Operation::kInsert);
  if (has_old) {
    FillFromOld();
    const bool is_whole = first_tuple == 'O';
    if ((is_whole && relation->rows->wants_old_rows) || IdentityChanged(*relation))
      AppendRow(*relation, old_, Operation::kBeforeUpdate);
  } else if (relation->table->key.empty()) {
    ThrowStaleTable(*relation->table, "had an update that names no row");
  }
  AppendRow(*relation, new_, Operation::kUpdate);
}

void PgoutputDecoder::AppendRow(Relation& relation, const Tuple& tuple, Operation operation) {
  Table& table = *relation.table;
  const std::vector<std::size_t>& places = relation.places.value();
  for (const std::size_t field : table.key) {
    const char kind = tuple[places[field]].kind;
    if (kind == kNull || kind == kUnsent) ThrowStaleTable(table, "had a change without its key");
  }
  BatchBuilder& rows = relation.rows->rows;
  std::size_t bytes = 0;
  for (std::size_t field = 0; field < places.size(); ++field) {
    const Cell& cell = tuple[places[field]];
    bytes += sizeof(std::int32_t) + cell.bytes.size();
    const ValueType& type = table.fields[field].value;
    // A label may be added, used and renamed between two looks at the catalog.
    if (type.wire == Wire::kEnum && type.dimensions == 0 && !cell.bytes.empty() &&
        !relation.enum_labels.contains(cell.bytes)) {
      table.fingerprint.unconfirmed_labels.insert(*relation.enum_labels.emplace(cell.bytes).first);
    }
    if (cell.kind == kBinary) {
      AppendBinary(type, cell.bytes, rows, field);
    } else if (cell.kind == kText) {
      AppendText(type, cell.bytes, rows, field);
    } else if (cell.kind == kNull) {
      rows.column(field).AppendNull();
    } else if (cell.kind == kUnsent && operation == Operation::kUpdate && !table.key.empty()) {
      rows.AppendUnsent(field);
    } else {
      ThrowStaleTable(table, "had a change that lacks a value");
    }
  }
  for (std::size_t field = places.size(); field < table.fields.size(); ++field) rows.column(field).AppendNull();
  buffer_.EndRow(*relation.rows, operation, commit_time_, bytes);
}

void PgoutputDecoder::DecodeTruncate(ByteReader in) {
  auto count = in.Read<std::uint32_t>();
  in.Take(1);  // CASCADE and RESTART IDENTITY, whose effects are all listed.
  for (; count > 0; --count) {
    const auto oid = in.Read<Oid>();
    const Relation* relation = RelationToApply(oid);
    if (relation == nullptr) {
      // A new copy would have no trace of it, so its policy still counts.
      if (live_.contains(oid) && commit_lsn_ >= position_.lsn) advisers_.meet_truncate(*live_.at(oid));
      continue;
    }
    const bool is_applied = advisers_.meet_truncate(*relation->table);
    if (is_applied && relation->oid != relation->table->oid)
      ThrowStaleTable(*relation->table, "had a partition truncated");
    relation->table->fingerprint.filenode = 0;
    if (is_applied) buffer_.AddTruncate(*relation->rows, commit_time_);
  }
}

}  // namespace freshet::postgres
