#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/change_batch.h"
#include "core/error.h"
#include "core/key_encoding.h"

namespace freshet {

struct RowRef {
  const arrow::RecordBatch* batch;
  std::int32_t row;
};

/// An update that left cells unsent, and where each of them is found.
struct PartialRow {
  struct Cell {
    std::int32_t column;
    /// An earlier change that holds the value. With none, the stored row does.
    std::optional<RowRef> holder;
  };

  RowRef row;
  std::vector<Cell> unsent;
  /// A change with the key that the row is stored under, which later changes may have altered.
  RowRef stored_as;
};

struct KeyedRows {
  Batch rows;
  Keys keys;
};

/// Some rows of a batch, which are copied only once they are routed.
struct PickedRows {
  KeyedRows all;
  RowIndexes picked;
};

/// What a run of changes comes to: for each key, at most one upsert or delete.
struct NetChanges {
  /// If set, the stored rows go first.
  bool truncates = false;
  std::vector<PickedRows> upserts;
  /// In a multiset, each stands for one stored row that equals it.
  std::vector<KeyedRows> deletes;
  /// Upserts that need cells from the stored row. They point into `changes`.
  std::vector<PartialRow> partial;
  std::vector<ChangeBatch> changes;
};

NetChanges Net(const TableSchema& schema, std::vector<ChangeBatch> changes);

/// Every update with unsent cells, superseded or not. The rows point into `changes`.
std::vector<PartialRow> AllPartialRows(const TableSchema& schema, const std::vector<ChangeBatch>& changes);

/// Whether no earlier change has all the cells that the row lacks.
bool NeedsStoredRow(const PartialRow& row);

[[noreturn]] inline void ThrowUnfillable(const std::string& source) {
  ThrowStale(source, "had an update that left out a value, of a row that the lake lacks");
}

/// Builds whole rows. Every unsent cell must have its holder, which needs only that column and `_original_values_`.
Batch Complete(const TableSchema& schema, std::span<const PartialRow> rows);

}  // namespace freshet
