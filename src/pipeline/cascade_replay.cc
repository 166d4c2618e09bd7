#include "pipeline/cascade_replay.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <arrow/api.h>

#include <algorithm>
#include <deque>
#include <format>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "pipeline/row_view.h"

namespace freshet {
namespace {

using Columns = std::vector<std::size_t>;

/// Where the cascade's columns are in the target's table. Empty if any is left out or has another type there.
Columns FindColumns(const MappedTable& table, const std::vector<std::string>& names, const TableSchema& referenced) {
  Columns places;
  for (const auto& [name, model] : std::views::zip(names, referenced.columns)) {
    const auto column = std::ranges::find(table.decoded.columns, name, &Column::Origin);
    const auto place = column == table.decoded.columns.end() ? std::nullopt : table.schema.Find(column->name);
    if (!place || !table.schema.columns[*place].type->Equals(*model.type)) return {};
    places.push_back(*place);
  }
  return places;
}

/// Runs the changes against the stored rows that cascades are known to reach. A run may reach more, so those are
/// read and it is run again: once for each level of the cascade.
class Replay {
 public:
  Replay(const Family& family, const Changes& changes, const Family::TableFinder& find, MemoryBudget budget);

  std::map<std::string, ChangeBatch> Run();

 private:
  struct Link;

  struct Made {
    Operation operation;
    RowView row;
    RowView cause;
    /// For a change log, the row that an update found under the same key.
    std::optional<RowView> former{};
  };

  struct Table {
    const MappedTable* mapping;
    bool has_unsent = false;
    std::vector<Link*> incoming{};
    std::vector<Link*> outgoing{};
    Batches stored{};
    /// By key.
    absl::flat_hash_map<std::string, RowView> rows{};
    /// What cascades did to keys that no later change has touched.
    absl::flat_hash_map<std::string, Made> made{};
    /// What they did before that, for a change log.
    std::vector<Made> superseded{};

    void Supersede(const std::string& key, std::int64_t sequence) {
      const auto old = made.extract(key);
      if (old && mapping->wants_old_rows && old.mapped().cause.sequence() != sequence)
        superseded.push_back(old.mapped());
    }

    void Record(const std::string& key, Made change) {
      if (const auto old = made.find(key); old != made.end() && mapping->wants_old_rows &&
                                           change.operation == Operation::kUpdate &&
                                           old->second.cause.sequence() == change.cause.sequence())
        change.former = old->second.row;
      Supersede(key, change.cause.sequence());
      made.emplace(key, std::move(change));
    }
  };

  struct Link {
    const Cascade* cascade;
    /// Null if it is not mirrored.
    Table* child = nullptr;
    Columns child_columns{};
    Columns parent_columns{};
    LooseEncoder encoder{};
    /// Values whose stored rows have been read, and those that are yet to be.
    absl::flat_hash_set<std::string> searched{};
    absl::flat_hash_set<std::string> wanted{};
    /// The keys of rows that have had each value.
    absl::flat_hash_map<std::string, absl::InlinedVector<std::string, 1>> holders{};
  };

  /// A change to a table, or one that sets off a link.
  struct Step {
    std::int64_t sequence;
    const ChangeBatch* batch;
    std::int32_t row;
    Table* table;
    Link* link;
  };

  [[noreturn]] void GiveUp(const Link& link, std::string_view why) const;
  void AddSteps(const Changes& changes, const std::string& source, Table* table, Link* link);
  void RunOnce();
  static void Change(Table& table, Operation operation, const RowView& row);
  static std::string Put(Table& table, const RowView& row);
  void Trigger(Link& link, const ChangeBatch& batch, std::int32_t row);
  void Fire(Link& link, const Cells& before, const Cells* after, const RowView& cause, int depth);
  void Hit(Link& link, const std::string& key, const Cells* values, const RowView& cause, int depth);
  void Search(Link& link);

  const Family& family_;
  const Family::TableFinder& find_;
  std::size_t bytes_left_;
  std::map<std::string, Table> tables_;
  std::deque<Link> links_;
  std::vector<Step> steps_;
};

Replay::Replay(const Family& family, const Changes& changes, const Family::TableFinder& find, MemoryBudget budget)
    : family_(family), find_(find), bytes_left_(budget.change_bytes()) {
  for (const MappedTable& mapping : family.tables) {
    AddSteps(changes, mapping.source, &(tables_[mapping.source] = {.mapping = &mapping}), nullptr);
  }
  for (const Cascade& cascade : family.cascades) {
    Link& link = links_.emplace_back(&cascade);
    AddSteps(changes, cascade.name, nullptr, &link);
    if (const auto child = tables_.find(cascade.child); child != tables_.end()) {
      link.child = &child->second;
      link.child_columns = FindColumns(*link.child->mapping, cascade.child_columns, cascade.referenced);
      link.child->incoming.push_back(&link);
    }
    if (const auto parent = tables_.find(cascade.parent); parent != tables_.end()) {
      const auto names = cascade.referenced.columns | std::views::transform(&Column::name);
      link.parent_columns =
          FindColumns(*parent->second.mapping, names | std::ranges::to<std::vector>(), cascade.referenced);
      parent->second.outgoing.push_back(&link);
    }
  }
  std::ranges::sort(steps_, {}, &Step::sequence);
}

void Replay::GiveUp(const Link& link, std::string_view why) const {
  ThrowStale((link.child != nullptr ? *link.child->mapping : family_.tables.front()).source,
             std::format("may have been changed by a cascade from {} to {}, {}", link.cascade->parent,
                         link.cascade->child, why));
}

void Replay::AddSteps(const Changes& changes, const std::string& source, Table* table, Link* link) {
  if (!changes.contains(source)) return;
  for (const ChangeBatch& batch : changes.at(source)) {
    if (table != nullptr) table->has_unsent |= !batch.unsent.empty();
    for (std::int32_t row = 0; row < std::ssize(batch.operations); ++row) {
      steps_.push_back({.sequence = RowView(*batch.rows, row).sequence(),
                        .batch = &batch,
                        .row = row,
                        .table = table,
                        .link = link});
    }
  }
}

std::string Replay::Put(Table& table, const RowView& row) {
  const Columns& key_columns = table.mapping->schema.key;
  // Rows of a multiset are only ever looked for, so any distinct key will do.
  std::string key = key_columns.empty() ? std::to_string(table.rows.size()) : Encode(row.At(key_columns));
  table.rows.insert_or_assign(key, row);
  for (Link* link : table.incoming) {
    const std::string_view value = link->encoder.Encode(row.At(link->child_columns));
    if (!value.empty()) link->holders[value].push_back(key);
  }
  return key;
}

void Replay::Change(Table& table, Operation operation, const RowView& row) {
  if (operation == Operation::kTruncate) {
    table.rows.clear();
    while (!table.made.empty()) table.Supersede(std::string(table.made.begin()->first), row.sequence());
  } else if (operation == Operation::kInsert || operation == Operation::kUpdate) {
    table.Supersede(Put(table, row), row.sequence());
  } else {
    const std::string key = Encode(row.At(table.mapping->schema.key));
    table.rows.erase(key);
    table.Supersede(key, row.sequence());
  }
}

void Replay::Trigger(Link& link, const ChangeBatch& batch, std::int32_t row) {
  const Operation operation = batch.operations[row];
  const RowView cause(*batch.rows, row);
  if (!cause.originals().empty()) GiveUp(link, "of a value that the lake cannot hold");
  if (operation == Operation::kBeforeUpdate) return;
  Columns all(link.cascade->referenced.columns.size());
  std::ranges::iota(all, 0);
  const Cells cells = cause.At(all);
  if (operation == Operation::kDelete) return Fire(link, cells, nullptr, cause, 0);
  Fire(link, RowView(*batch.rows, row - 1).At(all), &cells, cause, 0);
}

// NOLINTBEGIN(misc-no-recursion): as deep as a cascade, which Fire() limits.

/// With no `after`, the parent's row was deleted.
void Replay::Fire(Link& link, const Cells& before, const Cells* after, const RowView& cause, int depth) {
  constexpr int kDeepest = 32;
  const Action action = after == nullptr ? link.cascade->on_delete : link.cascade->on_update;
  const std::string value(link.encoder.Encode(before));
  if (action == Action::kNone || value.empty()) return;
  if (link.child == nullptr) GiveUp(link, "which is not mirrored");
  if (link.child_columns.empty()) GiveUp(link, "whose columns the lake lacks or holds in other types");
  if (link.encoder.has_met_odd_text()) GiveUp(link, "on text that only the server can compare");
  if (link.child->has_unsent) GiveUp(link, "among changes that lack values");
  if (depth > kDeepest) GiveUp(link, "which goes deeper than a server allows");
  if (!link.searched.contains(value)) link.wanted.insert(value);

  const auto holders = link.holders.extract(value);
  if (!holders) return;
  const Cells nulls(before.size());
  for (const std::string& key : holders.mapped()) {
    const auto found = link.child->rows.find(key);
    if (found == link.child->rows.end()) continue;
    const Cells held = found->second.At(link.child_columns);
    if (link.encoder.Encode(held) != value) continue;
    if (Encode(held) != Encode(before)) GiveUp(link, "on text that only the server can compare");
    Hit(link, key, action == Action::kSetNull ? &nulls : after, cause, depth);
  }
}

/// Gives a child's row new `values`, or with none deletes it.
void Replay::Hit(Link& link, const std::string& key, const Cells* values, const RowView& cause, int depth) {
  Table& table = *link.child;
  const RowView before = table.rows.extract(key).mapped();
  const Cells key_cells = before.At(table.mapping->schema.key);
  if (key_cells.empty() || std::ranges::any_of(key_cells, &CellView::IsNull)) GiveUp(link, "which has no usable key");
  const bool is_old_image = values != nullptr && table.mapping->wants_old_rows;
  table.Record(
      key, {.operation = is_old_image ? Operation::kBeforeUpdate : Operation::kDelete, .row = before, .cause = cause});
  RowView after = before;
  if (values != nullptr) {
    if (link.cascade->has_dependent_columns) GiveUp(link, "which has generated columns");
    for (const auto& [column, cell] : std::views::zip(link.child_columns, *values)) after.Set(column, cell);
    table.Record(Put(table, after), {.operation = Operation::kUpdate, .row = after, .cause = cause});
  }
  for (Link* next : table.outgoing) {
    if (next->parent_columns.empty()) GiveUp(*next, "whose columns the lake lacks or holds in other types");
    const Cells old_values = before.At(next->parent_columns);
    const Cells new_values = after.At(next->parent_columns);
    if (values == nullptr) Fire(*next, old_values, nullptr, cause, depth + 1);
    if (Encode(old_values) != Encode(new_values)) Fire(*next, old_values, &new_values, cause, depth + 1);
  }
}

// NOLINTEND(misc-no-recursion)

void Replay::RunOnce() {
  for (Link& link : links_) link.holders.clear();
  for (Table& table : tables_ | std::views::values) {
    table.rows.clear();
    table.made.clear();
    table.superseded.clear();
    for (const Batch& batch : table.stored) {
      for (std::int32_t row = 0; row < batch->num_rows(); ++row) Put(table, {*batch, row});
    }
  }
  for (const Step& step : steps_) {
    if (step.link != nullptr) Trigger(*step.link, *step.batch, step.row);
    if (step.table != nullptr) Change(*step.table, step.batch->operations[step.row], {*step.batch->rows, step.row});
  }
}

void Replay::Search(Link& link) {
  const auto wanted = std::exchange(link.wanted, {});
  link.searched.insert(wanted.begin(), wanted.end());
  std::vector<std::string> names;
  for (const std::size_t column : link.child_columns) names.push_back(link.child->mapping->schema.columns[column].name);
  const auto filter = [&](const arrow::RecordBatch& batch) {
    Cells cells;
    for (const std::string& name : names) cells.push_back({.column = batch.GetColumnByName(name)->data().get()});
    RowIndexes picked;
    for (std::int32_t row = 0; row < batch.num_rows(); ++row) {
      for (CellView& cell : cells) cell.row = row;
      if (wanted.contains(link.encoder.Encode(cells))) picked.push_back(row);
    }
    return picked;
  };
  find_(link.cascade->child).Find(link.cascade->child, names, filter, [&](Batch rows) {
    constexpr std::size_t kBookkeepingPerRow = 200;
    const std::size_t bytes = BytesOf(*rows) + (kBookkeepingPerRow * static_cast<std::size_t>(rows->num_rows()));
    if (bytes > bytes_left_) GiveUp(link, "of more rows than fit in memory");
    bytes_left_ -= bytes;
    link.child->stored.push_back(std::move(rows));
  });
}

std::map<std::string, ChangeBatch> Replay::Run() {
  for (bool has_searched = true; has_searched;) {
    RunOnce();
    has_searched = false;
    for (Link& link : links_) {
      if (link.wanted.empty()) continue;
      Search(link);
      has_searched = true;
    }
  }
  std::map<std::string, ChangeBatch> result;
  for (auto& [source, table] : tables_) {
    std::vector<Made> all = std::move(table.superseded);
    all.append_range(table.made | std::views::values);
    if (all.empty()) continue;
    BatchBuilder rows(table.mapping->schema);
    for (const Made& made : all) {
      const auto append = [&](const RowView& row, Operation operation) {
        AppendRow(row, table.mapping->schema, rows);
        rows.EndRow(operation, made.cause.sequence(), made.cause.execute_time());
      };
      if (made.former) append(*made.former, Operation::kBeforeUpdate);
      append(made.row, made.operation);
    }
    result.emplace(source, rows.Finish());
  }
  return result;
}

}  // namespace

std::map<std::string, ChangeBatch> ReplayCascades(const Family& family, const Changes& changes,
                                                  const Family::TableFinder& find, MemoryBudget budget) {
  return Replay(family, changes, find, budget).Run();
}

}  // namespace freshet
