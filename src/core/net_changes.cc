#include "core/net_changes.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>
#include <ranges>

#include "core/arrow_status.h"

namespace freshet {
namespace {

enum class Outcome : std::uint8_t { kSuperseded, kUpsert, kDelete };

/// A batch while it is being netted.
struct Run {
  const ChangeBatch* changes;
  Keys keys;
  std::vector<Outcome> outcomes;

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(outcomes.size()); }
  [[nodiscard]] Operation operation(std::int32_t row) const { return changes->operations[row]; }
  [[nodiscard]] bool Removes(std::int32_t row) const {
    return operation(row) == Operation::kDelete || operation(row) == Operation::kBeforeUpdate;
  }
};

/// Drops the last truncate and all before it.
bool DropTruncated(std::vector<ChangeBatch>& changes) {
  for (std::size_t index = changes.size(); index-- > 0;) {
    ChangeBatch& batch = changes[index];
    const auto after = std::ranges::find(batch.operations | std::views::reverse, Operation::kTruncate).base();
    if (after == batch.operations.begin()) continue;
    batch = batch.Slice(static_cast<std::int32_t>(after - batch.operations.begin()),
                        static_cast<std::int32_t>(batch.operations.size()));
    changes.erase(changes.begin(), changes.begin() + static_cast<std::ptrdiff_t>(index));
    return true;
  }
  return false;
}

void KeepLastOfEachKey(std::vector<Run>& runs) {
  std::size_t count = 0;
  for (const Run& run : runs) count += run.outcomes.size();
  absl::flat_hash_set<std::string_view> seen;
  seen.reserve(count);
  for (Run& run : runs | std::views::reverse) {
    for (std::int32_t row = run.size(); row-- > 0;) {
      if (!seen.insert(run.keys->GetView(row)).second) continue;
      run.outcomes[row] = run.Removes(row) ? Outcome::kDelete : Outcome::kUpsert;
    }
  }
}

void CancelEqualRows(std::vector<Run>& runs) {
  absl::flat_hash_map<std::string_view, absl::InlinedVector<Outcome*, 1>> added;
  for (Run& run : runs) {
    for (std::int32_t row = 0; row < run.size(); ++row) {
      auto& equal_rows = added[run.keys->GetView(row)];
      if (!run.Removes(row)) {
        run.outcomes[row] = Outcome::kUpsert;
        equal_rows.push_back(&run.outcomes[row]);
      } else if (equal_rows.empty()) {
        run.outcomes[row] = Outcome::kDelete;
      } else {
        *equal_rows.back() = Outcome::kSuperseded;
        equal_rows.pop_back();
      }
    }
  }
}

/// `previous` is the version that the update replaces, if that is among the changes.
PartialRow Inherit(RowRef row, std::span<const UnsentCell> cells, const PartialRow* previous, RowRef old_key) {
  PartialRow partial{.row = row, .unsent = {}, .stored_as = previous != nullptr ? previous->stored_as : old_key};
  for (const UnsentCell& cell : cells) {
    std::optional<RowRef> holder;
    if (previous != nullptr) {
      const auto also_unsent = std::ranges::find(previous->unsent, cell.column, &PartialRow::Cell::column);
      holder = also_unsent == previous->unsent.end() ? previous->row : also_unsent->holder;
    }
    partial.unsent.push_back({.column = cell.column, .holder = holder});
  }
  return partial;
}

/// Follows each row through its versions and keys. Returns the final versions that have unsent cells,
/// and takes them out of the runs' upserts.
std::vector<PartialRow> TraceUnsent(std::vector<Run>& runs) {
  std::vector<PartialRow> result;
  absl::flat_hash_map<std::string_view, PartialRow> latest;
  for (Run& run : runs) {
    const arrow::RecordBatch* batch = run.changes->rows.get();
    for (std::int32_t row = 0; row < run.size(); ++row) {
      if (run.Removes(row)) continue;
      const std::int32_t old_row = row > 0 && run.operation(row - 1) == Operation::kBeforeUpdate ? row - 1 : row;
      const auto previous = latest.find(run.keys->GetView(old_row));
      PartialRow version = Inherit(
          {.batch = batch, .row = row}, std::ranges::equal_range(run.changes->unsent, row, {}, &UnsentCell::row),
          previous == latest.end() ? nullptr : &previous->second, {.batch = batch, .row = old_row});
      if (!version.unsent.empty() && run.outcomes[row] == Outcome::kUpsert) {
        run.outcomes[row] = Outcome::kSuperseded;
        result.push_back(version);
      }
      latest.insert_or_assign(run.keys->GetView(row), std::move(version));
    }
  }
  return result;
}

RowIndexes Pick(const Run& run, Outcome outcome) {
  RowIndexes rows;
  for (std::int32_t row = 0; row < run.size(); ++row) {
    if (run.outcomes[row] == outcome) rows.push_back(row);
  }
  return rows;
}

void CollectDeletes(const Run& run, std::vector<KeyedRows>& out) {
  const RowIndexes rows = Pick(run, Outcome::kDelete);
  if (rows.empty()) return;
  const Batch keys = arrow::RecordBatch::Make(arrow::schema({{"key", arrow::binary()}}), run.size(), {run.keys});
  out.push_back({.rows = TakeRows(run.changes->rows, rows),
                 .keys = std::static_pointer_cast<arrow::BinaryArray>(TakeRows(keys, rows)->column(0))});
}

bool HasUnsent(const std::vector<ChangeBatch>& changes) {
  return std::ranges::any_of(changes, [](const ChangeBatch& batch) { return !batch.unsent.empty(); });
}

std::vector<Run> RunsOf(const TableSchema& schema, const std::vector<ChangeBatch>& changes, Outcome outcome) {
  std::vector<Run> runs;
  runs.reserve(changes.size());
  for (const ChangeBatch& batch : changes) {
    runs.push_back({.changes = &batch,
                    .keys = EncodeKeys(schema, *batch.rows),
                    .outcomes = std::vector(batch.operations.size(), outcome)});
  }
  return runs;
}

std::shared_ptr<arrow::Array> CompleteColumn(const arrow::Field& field, int column, std::span<const PartialRow> rows) {
  const auto builder = Unwrap(arrow::MakeBuilder(field.type()));
  const arrow::RecordBatch* spanned = nullptr;
  arrow::ArraySpan span;
  for (const PartialRow& row : rows) {
    const auto unsent = std::ranges::find(row.unsent, column, &PartialRow::Cell::column);
    const RowRef holder = unsent == row.unsent.end() ? row.row : unsent->holder.value();
    if (holder.batch != spanned) {
      spanned = holder.batch;
      span.SetMembers(*spanned->column_data(spanned->schema()->GetFieldIndex(field.name())));
    }
    Check(builder->AppendArraySlice(span, holder.row, 1));
  }
  return Unwrap(builder->Finish());
}

std::shared_ptr<arrow::Array> CompleteOriginals(const TableSchema& schema, std::span<const PartialRow> rows) {
  ColumnBuilder column(arrow::utf8());
  for (const PartialRow& row : rows) {
    OriginalValues originals = ReadOriginalValues(*row.row.batch, row.row.row);
    for (const auto& [index, holder] : row.unsent) {
      originals.insert(
          ReadOriginalValues(*holder.value().batch, holder.value().row).extract(schema.columns[index].name));
    }
    if (originals.empty()) {
      column.AppendNull();
    } else {
      column.AppendBytes(FormatOriginalValues(originals));
    }
  }
  return column.Finish();
}

}  // namespace

bool NeedsStoredRow(const PartialRow& row) {
  return std::ranges::any_of(row.unsent, [](const PartialRow::Cell& cell) { return !cell.holder; });
}

std::vector<PartialRow> AllPartialRows(const TableSchema& schema, const std::vector<ChangeBatch>& changes) {
  if (!HasUnsent(changes)) return {};
  std::vector<Run> runs = RunsOf(schema, changes, Outcome::kUpsert);
  return TraceUnsent(runs);
}

NetChanges Net(const TableSchema& schema, std::vector<ChangeBatch> changes) {
  NetChanges net;
  net.truncates = DropTruncated(changes);
  net.changes = std::move(changes);

  std::vector<Run> runs = RunsOf(schema, net.changes, Outcome::kSuperseded);
  if (schema.key.empty()) {
    CancelEqualRows(runs);
  } else {
    KeepLastOfEachKey(runs);
  }

  if (HasUnsent(net.changes)) {
    net.partial = TraceUnsent(runs);
    const auto self_contained = std::ranges::stable_partition(net.partial, NeedsStoredRow);
    if (!self_contained.empty()) {
      const Batch rows = Complete(schema, self_contained);
      net.upserts.push_back({.all = {.rows = rows, .keys = EncodeKeys(schema, *rows)}, .picked = AllRows(*rows)});
    }
    net.partial.erase(self_contained.begin(), self_contained.end());
  }
  for (const Run& run : runs) {
    if (RowIndexes picked = Pick(run, Outcome::kUpsert); !picked.empty())
      net.upserts.push_back({.all = {.rows = run.changes->rows, .keys = run.keys}, .picked = std::move(picked)});
    CollectDeletes(run, net.deletes);
  }
  if (net.partial.empty()) net.changes.clear();
  return net;
}

Batch Complete(const TableSchema& schema, std::span<const PartialRow> rows) {
  const auto row_schema = schema.RowSchema();
  arrow::ArrayVector columns;
  for (int column = 0; column < row_schema->num_fields(); ++column) {
    const arrow::Field& field = *row_schema->field(column);
    columns.push_back(field.name() == kOriginalValuesField ? CompleteOriginals(schema, rows)
                                                           : CompleteColumn(field, column, rows));
  }
  return arrow::RecordBatch::Make(row_schema, std::ssize(rows), std::move(columns));
}

}  // namespace freshet
