#include "mysql/history.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "mysql/rows/values.h"
#include "task/url.h"

namespace freshet::mysql {
namespace {

/// A FEDERATED table's definition holds a URL with a password.
std::string Quoted(const Query& query) { return RedactUrls(query.text); }

std::vector<SchemaChange> Named(std::vector<SchemaChange> changes, const std::string& table) {
  for (SchemaChange& change : changes) change.table = table;
  return changes;
}

}  // namespace

History::History(Tables& tables, Roster& roster, Catalog& catalog)
    : tables_(tables), roster_(roster), catalog_(catalog), foreign_keys_(tables) {}

void History::Outdate(const std::string& table, const std::string& reason) {
  if (!tables_.contains(table) || !tables_.at(table).is_followed) return;
  tables_.at(table).is_followed = roster_.keeps_history();
  if (outdated_.insert(table).second) roster_.Recopy(table, reason);
}

void History::Outdate(const std::string& table, const Place& place, const std::string& reason) {
  if (tables_.contains(table) && place > tables_.at(table).since) Outdate(table, reason);
}

void History::OutdateDescendants(const TableName& parent, const Place& place, const std::string& reason) {
  for (const std::string& child : foreign_keys_.Descendants(parent)) Outdate(child, place, reason);
}

void History::Forget(const std::string& table, const std::string& reason) {
  Outdate(table, reason);
  // Cascades that pass through it can no longer be seen.
  for (const std::string& child : foreign_keys_.Descendants(tables_.at(table).name))
    Outdate(child, "refers to a table that has changed");
  tables_.at(table).is_followed = false;
  tables_.at(table).definition.reset();
}

/// The server edits the foreign keys that name a renamed table or column.
void History::ForgetReferencesTo(const TableName& parent) {
  for (const Reference* reference : foreign_keys_.To(parent)) {
    if (tables_.contains(reference->child)) Forget(reference->child, "refers to a table that has changed");
  }
}

void History::Refresh() {
  foreign_keys_ = ForeignKeys(tables_);
  for (const auto& [key, table] : tables_) {
    if (!table.is_followed || !table.definition || table.definition->foreign_keys.empty()) continue;
    for (const TableName& ancestor : foreign_keys_.Ancestors({key})) {
      if (foreign_keys_.Find(ancestor).empty()) Outdate(key, "may take cascades from " + ancestor.Qualified());
    }
  }
}

void History::Apply(const Statement& statement, const Query& query, const Origin& origin, ChangeBuffer& buffer) {
  using enum Statement::Kind;
  if (statement.kind == kWrite) return Write(statement, origin.place);
  if (origin.has_failed) {
    for (const TableName& name : statement.tables) {
      if (const std::string key = foreign_keys_.Find(name); !key.empty())
        Forget(key, "had DDL that failed part of the way");
    }
  } else if (statement.kind == kCreateTable || statement.kind == kReplaceTable) {
    Create(statement, query, origin.place);
  } else if (statement.kind == kDropTable) {
    Drop(statement.tables, query, origin.place);
  } else if (statement.kind == kDropDatabase) {
    const auto is_in_it = [&](const TableName& name) { return name.container == statement.database; };
    Drop(tables_ | std::views::values | std::views::transform(&Table::name) | std::views::filter(is_in_it) |
             std::ranges::to<std::vector>(),
         query, origin.place);
  } else if (statement.kind == kRenameTable) {
    Rename(statement.tables, query);
  } else if (statement.kind == kTruncate) {
    return Truncate(statement.tables.at(0), query, origin, buffer);
  } else if (statement.kind == kAlterTable) {
    Alter(statement, query, origin.place);
  }
  Refresh();
}

/// A trigger, view or function may take the statement to any table, most likely one in the same database.
void History::Write(const Statement& statement, const Place& place) {
  const auto databases = statement.tables | std::views::transform(&TableName::container) | std::ranges::to<std::set>();
  const std::string reason = "may have been changed by a statement that was logged without its rows";
  for (const auto& [key, table] : tables_) {
    if (!databases.contains(table.name.container)) continue;
    Outdate(key, place, reason);
    OutdateDescendants(table.name, place, reason);
  }
}

void History::Create(const Statement& statement, const Query& query, const Place& place) {
  const TableName& name = statement.tables.at(0);
  const std::string key = foreign_keys_.Find(name);
  const bool exists =
      roster_.Mirrors(key) || roster_.Knows(name.Qualified()) || (!key.empty() && tables_.at(key).definition);
  if (statement.if_not_exists && exists) return;
  if (!roster_.Mirrors(key)) return Rearrange({{{}, name}}, Quoted(query));
  // It was selected, or found, before the log got here.
  if (statement.kind != Statement::Kind::kReplaceTable || place <= tables_.at(key).since) {
    if (place > tables_.at(key).since) Forget(key, "was created anew");
    return;
  }
  Rearrange({{name, {}}, {{}, name}}, Quoted(query));
}

void History::Drop(const std::vector<TableName>& names, const Query& query, const Place& place) {
  std::vector<Move> moves;
  for (const TableName& name : names) {
    const std::string key = foreign_keys_.Find(name);
    // A later snapshot found another table of that name.
    if (!key.empty() && place > tables_.at(key).since) moves.emplace_back(name, TableName());
    if (roster_.Mirrors(key)) roster_.RequireAllowed({.kind = ChangeKind::kDropTable, .table = key}, Quoted(query));
  }
  Rearrange(moves, Quoted(query));
}

void History::Rename(const std::vector<TableName>& pairs, const Query& query) {
  std::map<TableName, TableName> first_names;
  for (const auto pair : pairs | std::views::chunk(2)) {
    const auto renamed_before = first_names.extract(pair.front());
    first_names[pair.back()] = renamed_before ? renamed_before.mapped() : pair.front();
  }
  std::vector<Move> moves;
  for (const auto& [name, first_name] : first_names) {
    if (name != first_name) moves.emplace_back(first_name, name);
  }
  Rearrange(moves, Quoted(query));
}

/// A table that went on under its old name gives that up to the next table to have it.
void History::YieldOldNames(Names& departing, Names& arriving) const {
  for (const auto& [key, name] : std::map(arriving)) {
    const auto holder = tables_.find(key);
    if (holder == tables_.end() || holder->second.name == name) continue;
    const TableName& now = departing.try_emplace(key, holder->second.name).first->second;
    if (now == name) arriving.erase(key);
    if (now != name && now != TableName() && catalog_.Selects(now)) arriving[now.Qualified()] = now;
  }
}

void History::Rearrange(const std::vector<Move>& moves, std::string_view statement) {
  Names departing;
  Names arriving;
  for (const auto& [from, to] : moves) {
    if (const std::string key = foreign_keys_.Find(from); !key.empty()) departing[key] = to;
    if (to != TableName() && catalog_.Selects(to)) arriving[to.Qualified()] = to;
  }
  YieldOldNames(departing, arriving);
  std::vector<Roster::Departure> departures;
  for (const auto& [key, to] : departing) {
    if (roster_.Mirrors(key) && to.Qualified() != key)
      departures.push_back({.table = key, .new_name = to == TableName() ? "" : to.Qualified()});
  }
  const auto [followed, arrived] =
      roster_.Rearrange(departures, arriving | std::views::keys | std::ranges::to<std::set>(), statement);

  for (const auto& [key, to] : departing) {
    if (followed.contains(key) || to.Qualified() == key) {
      tables_.at(key).name = to;
    } else {
      tables_.erase(key);
    }
  }
  for (const std::string& key : arrived) tables_[key] = {.name = arriving.at(key)};
  for (const auto& [from, to] : moves) {
    ForgetReferencesTo(from);
    ForgetReferencesTo(to);
  }
}

void History::Truncate(const TableName& name, const Query& query, const Origin& origin, ChangeBuffer& buffer) {
  const std::string key = foreign_keys_.Find(name);
  if (!roster_.Mirrors(key) || !roster_.Truncate(key, Quoted(query))) return;
  ChangeBuffer::Table* rows = buffer.Find(key);
  if (rows != nullptr && tables_.at(key).is_followed && origin.place > tables_.at(key).since)
    buffer.AddTruncate(*rows, origin.time);
}

void History::Alter(const Statement& statement, const Query& query, const Place& place) {
  TableName name = statement.tables.at(0);
  if (const std::string key = foreign_keys_.Find(name); statement.truncates_partition && roster_.Mirrors(key)) {
    if (!roster_.Truncate(key, Quoted(query))) return;
  }
  if (statement.new_name && *statement.new_name != name) {
    if (const std::string key = foreign_keys_.Find(name); roster_.Mirrors(key)) {
      for (const SchemaChange& change : Named(ListColumnChanges(query), key))
        roster_.RequireAllowed(change, Quoted(query));
    }
    Rearrange({{name, *statement.new_name}}, Quoted(query));
    name = *statement.new_name;
    Refresh();
  }
  if (const std::string key = foreign_keys_.Find(name); !key.empty()) AlterColumns(key, query, place);
  for (const TableName& other : statement.tables | std::views::drop(1))
    Outdate(foreign_keys_.Find(other), place, "exchanged its rows with a partition");
}

void History::AlterColumns(const std::string& key, const Query& query, const Place& place) {
  Table& table = tables_.at(key);
  const auto alteration =
      table.definition && place > table.settled ? mysql::Alter(*table.definition, query) : std::nullopt;
  const auto changes = Named(alteration ? alteration->changes | std::views::transform(&Alteration::Change::change) |
                                              std::ranges::to<std::vector>()
                                        : ListColumnChanges(query),
                             key);
  if (roster_.Mirrors(key)) roster_.AlterColumns(changes, Quoted(query));
  // Its definition and rows are from later.
  if (place <= table.since) return;
  if (!alteration) {
    ForgetReferencesTo(table.name);
    return Forget(key, "was altered");
  }

  const Definition before = std::exchange(table.definition.value(), alteration->after);
  for (const auto& [change, keeps_rows] : alteration->changes) {
    if (!keeps_rows && roster_.PolicyFor(change.kind) == Policy::kApply) Outdate(key, place, "was altered");
  }
  if (!alteration->other_effect.empty()) Outdate(key, place, alteration->other_effect);
  if (!changes.empty() || !SchemaOf(before).Matches(SchemaOf(alteration->after))) reshaped_.insert(key);
  const auto renames_referenced = [&](const Reference* reference) {
    return std::ranges::any_of(changes, [&](const SchemaChange& change) {
      return change.kind == ChangeKind::kRenameColumn &&
             std::ranges::any_of(reference->key.parent_columns, std::bind_front(SameName, change.column));
    });
  };
  if (std::ranges::any_of(foreign_keys_.To(table.name), renames_referenced)) ForgetReferencesTo(table.name);
}

void History::Reconcile(const std::vector<TableName>& listing) {
  std::vector<Move> moves;
  for (const auto& [key, table] : tables_) {
    if (!roster_.Mirrors(key) || std::ranges::binary_search(listing, table.name)) continue;
    // The listing also lacks a table that we have lost the right to read.
    if (const LiveTable live = catalog_.Read(table.name); !live.definition && !live.problem)
      moves.emplace_back(table.name, TableName());
  }
  for (const TableName& name : catalog_.Select(listing)) {
    if (!roster_.Knows(name.Qualified()) && !roster_.Mirrors(foreign_keys_.Find(name)))
      moves.emplace_back(TableName(), name);
  }
  if (moves.empty()) return;
  Rearrange(moves, {});
  Refresh();
}

void History::CatchUpWithPolicy() {
  if (roster_.PolicyFor(ChangeKind::kRenameTable) != Policy::kApply) return;
  std::vector<Move> moves;
  for (const auto& [key, table] : tables_) {
    if (key != table.name.Qualified()) moves.emplace_back(table.name, table.name);
  }
  Rearrange(moves, {});
  Refresh();
}

}  // namespace freshet::mysql
