#include "postgres/watch.h"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>
#include <utility>

namespace freshet::postgres {

Watch::Watch(Connection& control, const Setup& setup, LogPosition& position, Roster& roster)
    : control_(control), setup_(setup), position_(position), roster_(roster) {
  Look();
  std::erase_if(position_.tables, [&](const auto& entry) {
    return !catalog_->tables.contains(entry.first) && !catalog_->gone.contains(entry.first);
  });
  if (FollowIgnoredRenames()) Look();
  for (Table& known : position_.tables | std::views::values) {
    const LiveTable* live = catalog_->Find(known);
    known.is_gone = live == nullptr;
    if (live != nullptr) CompareColumns(known, *live, /*at_marker=*/false);
  }
  CompareNames(/*at_marker=*/false);
}

void Watch::Look() {
  std::string digest = ReadCatalogDigest(control_);
  if (digest == digest_) return;
  catalog_ = std::make_unique<Catalog>(ReadCatalog(control_, setup_, position_.tables));
  digest_ = std::move(digest);
  end_of_log_ = 0;

  // The application's own updates of these fail for as long as they are published.
  std::set<Oid> harmful;
  for (const LiveTable& live : catalog_->tables | std::views::values) {
    if (!live.is_harmful) continue;
    harmful.insert(live.table.oid);
    harmful.insert_range(live.to_publish | std::views::transform(&Relation::oid));
  }
  catalog_->publication.Withdraw(control_, harmful);
}

SourceCatalog Watch::Describe() const {
  std::map<std::string, SourceTable> tables;
  for (const auto& [name, live] : catalog_->tables) tables[name] = live.description;
  for (const auto& [name, known] : position_.tables) {
    const LiveTable* live = catalog_->Find(known);
    if (live == nullptr || !known.HasShapeOf(live->table))
      tables[name] = {.name = known.name, .schema = known.Schema(), .is_unsettled = true};
    tables[name].is_followed = known.is_followed();
  }
  SourceCatalog description = catalog_->description;
  description.tables.append_range(tables | std::views::values);
  return description;
}

Lsn Watch::EndOfLog() {
  if (end_of_log_ == 0) end_of_log_ = ParseLsn(control_.QueryRow("SELECT pg_current_wal_insert_lsn()")[0]);
  return end_of_log_;
}

bool Watch::HasPassed(const std::string& change, bool at_marker) {
  const Lsn noticed_at = noticed_at_.try_emplace(change, EndOfLog()).first->second;
  return at_marker && position_.lsn >= noticed_at;
}

Watch::Outcome Watch::Compare(bool at_marker) {
  Look();
  if (FollowIgnoredRenames()) return Outcome::kChanged;
  Outcome outcome = Outcome::kSame;
  for (Table& known : position_.tables | std::views::values) {
    if (const LiveTable* live = catalog_->Find(known))
      outcome = std::max(outcome, CompareColumns(known, *live, at_marker));
  }
  outcome = std::max(outcome, CompareNames(at_marker));
  if (outcome == Outcome::kSame) noticed_at_.clear();
  return outcome;
}

std::string Watch::NewNameOf(const Table& known) const {
  const auto found = catalog_->names.find(known.oid);
  return found == catalog_->names.end() ? "" : found->second;
}

bool Watch::FollowIgnoredRenames() {
  bool has_followed = false;
  for (auto& [name, known] : position_.tables) {
    if (!setup_.ignores_renames || catalog_->tables.contains(name)) continue;
    const std::string new_name = NewNameOf(known);
    if (new_name.empty() || roster_.Mirrors(new_name)) continue;
    roster_.Rearrange({{.table = name, .new_name = new_name}}, {});
    known.has_other_name = has_followed = true;
    digest_.clear();
  }
  return has_followed;
}

Watch::Outcome Watch::CompareNames(bool at_marker) {
  Outcome outcome = Outcome::kSame;
  const auto is_due = [&](const std::string& name, Oid oid, const std::string& new_name) {
    if (HasPassed(std::format("{} {} {}", oid, name, new_name), at_marker)) return true;
    outcome = Outcome::kAhead;
    return false;
  };
  std::vector<Roster::Departure> departures;
  for (const auto& [name, known] : position_.tables) {
    if (catalog_->Find(known) == nullptr && is_due(name, known.oid, NewNameOf(known)))
      departures.push_back({.table = name, .new_name = NewNameOf(known)});
  }
  std::set<std::string> arrivals;
  for (const auto& [name, live] : catalog_->tables) {
    const auto known = position_.tables.find(name);
    const bool is_free = known == position_.tables.end()
                             ? !roster_.Knows(name)
                             : std::ranges::contains(departures, name, &Roster::Departure::table);
    const bool is_new = known == position_.tables.end() ? is_free : known->second.oid != live.table.oid;
    if (is_new && is_due(name, live.table.oid, name) && is_free) arrivals.insert(name);
  }
  if (departures.empty() && arrivals.empty()) return outcome;

  for (const Roster::Departure& departure : departures) CompareRenamed(departure);
  const auto [followed, arrived] = roster_.Rearrange(departures, arrivals);
  for (const Roster::Departure& departure : departures) {
    if (!followed.contains(departure.table)) position_.tables.erase(departure.table);
  }
  for (const std::string& name : arrived) position_.tables[name] = catalog_->tables.at(name).table;
  digest_.clear();
  return Outcome::kChanged;
}

bool Watch::Halts(const ColumnChange& change) const { return roster_.PolicyFor(change.change.kind) == Policy::kError; }

bool Watch::NeedsCopy(const ColumnChange& change) const {
  return roster_.PolicyFor(change.change.kind) == Policy::kApply && !change.keeps_rows;
}

/// Whether new files for its partitions are explained by a change whose policy decides about a copy.
bool Watch::MayRewritePartitions(const Table& known, const Table& live,
                                 const std::vector<ColumnChange>& changes) const {
  const auto may_rewrite = [](const ColumnChange& column) {
    return column.change.kind == ChangeKind::kModifyColumn || column.change.kind == ChangeKind::kAddColumn;
  };
  return std::ranges::any_of(changes, may_rewrite) ||
         (roster_.PolicyFor(ChangeKind::kTruncateTable) == Policy::kIgnore &&
          std::ranges::equal(known.fields, live.fields, {}, &Field::xmin, &Field::xmin));
}

/// A table that is renamed is copied in its present shape, and the changes that led to that have their policies too.
void Watch::CompareRenamed(const Roster::Departure& departure) {
  Table& known = position_.tables.at(departure.table);
  const auto live = catalog_->tables.find(departure.new_name);
  if (live == catalog_->tables.end()) return;
  const std::vector<ColumnChange> changes = DiffColumns(known, live->second.table);
  if (changes.empty()) return;
  roster_.RequireAllowed({.kind = ChangeKind::kRenameTable, .table = departure.table, .new_name = departure.new_name});
  Report(changes);
  const TableName name = known.name;
  known = live->second.table;
  known.name = name;
}

void Watch::Report(const std::vector<ColumnChange>& changes) {
  roster_.AlterColumns(changes | std::views::transform(&ColumnChange::change) | std::ranges::to<std::vector>());
}

std::optional<std::string> Watch::FindReasonToCopy(const Table& known, const LiveTable& live,
                                                   const std::vector<ColumnChange>& changes) const {
  if (live.description.problem) return "cannot be mirrored as it is now";
  if (std::ranges::any_of(changes, std::bind_front(&Watch::NeedsCopy, this))) return "was altered";
  return FindHiddenChange(control_, known, live.table, MayRewritePartitions(known, live.table, changes));
}

void Watch::Take(const std::vector<ColumnChange>& changes, const Table& live, Table& known) {
  Report(changes);
  known.Adopt(live);
  for (Field& field : known.fields) {
    if (std::ranges::contains(changes, field.number, &ColumnChange::number)) field.settled_at = EndOfLog();
  }
}

Watch::Outcome Watch::CompareColumns(Table& known, const LiveTable& live, bool at_marker) {
  const std::vector<ColumnChange> changes = DiffColumns(known, live.table);
  const auto has_passed = [&] {
    return HasPassed(std::format("{} {}", known.oid, nlohmann::json(live.table).at("fields").dump()), at_marker);
  };
  if (std::ranges::any_of(changes, std::bind_front(&Watch::Halts, this))) {
    if (has_passed()) Report(changes);
    return Outcome::kAhead;
  }

  const Fingerprint& before = known.fingerprint;
  const Fingerprint& now = live.table.fingerprint;
  // SET UNLOGGED changes only the file, and is barred only for a table that is published by name.
  const bool may_have_been_unlogged =
      changes.empty() && now.is_implicit_member && before.filenode != now.filenode && before.filenode != 0;
  std::optional<std::string> reason;
  const bool goes_on = roster_.keeps_history() && known.is_followed();
  if (goes_on && live.description.problem) throw Error(*live.description.problem);
  if (abandoned_.erase(known.oid) > 0) reason = "had another name for a while";
  if (known.is_followed()) {
    reason = FindReasonToCopy(known, live, changes);
    // Until a marker, the log may yet show a TRUNCATE.
    if (!reason && may_have_been_unlogged && !at_marker) return Outcome::kSame;
    if (!reason && may_have_been_unlogged) reason = "was rewritten, and may have been unlogged";
    if ((!reason || goes_on) && !std::ranges::all_of(changes, &ColumnChange::keeps_rows) && !has_passed())
      return Outcome::kAhead;
  }
  Take(changes, live.table, known);
  if (reason) {
    roster_.Recopy(known.name.Qualified(), *reason);
    if (!goes_on) known.copied_at = Table::kNever;
  }
  return reason || !changes.empty() ? Outcome::kChanged : Outcome::kSame;
}

void Watch::MeetNewName(Table& known) {
  Look();
  if (catalog_->Find(known) != nullptr || NewNameOf(known).empty() || setup_.ignores_renames) return;
  roster_.RequireAllowed(
      {.kind = ChangeKind::kRenameTable, .table = known.name.Qualified(), .new_name = NewNameOf(known)});
  known.copied_at = Table::kNever;
  abandoned_.insert(known.oid);
}

bool Watch::MeetNewColumns(Table& known, std::span<const WireColumn> columns) {
  Look();
  const LiveTable* live = catalog_->Find(known);
  if (live == nullptr) return false;
  const Outcome outcome = CompareColumns(known, *live, /*at_marker=*/false);
  if (outcome != Outcome::kAhead) return outcome == Outcome::kChanged;

  const std::vector<ColumnChange> all = DiffColumns(known, live->table);
  const auto shown = ShapeShownBy(columns, known, live->table);
  const auto needs_copy = std::bind_front(&Watch::NeedsCopy, this);
  if (!shown || (!roster_.keeps_history() && std::ranges::any_of(all, needs_copy))) {
    // No copy can be made before a change whose policy is error.
    for (const ColumnChange& change : all) roster_.RequireAllowed(change.change);
    return false;
  }
  const std::vector<ColumnChange> changes = DiffColumns(known, *shown);
  Report(changes);
  if (std::ranges::any_of(changes, needs_copy)) roster_.Recopy(known.name.Qualified(), "was altered");
  known = *shown;
  return !changes.empty();
}

}  // namespace freshet::postgres
