#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/change_buffer.h"
#include "postgres/table.h"

namespace freshet::postgres {

/// Decodes version 1 of the pgoutput protocol, in which the server sends each transaction whole, at its commit.
/// Skips what `position` says the lake has, and advances it at every commit.
class PgoutputDecoder {
 public:
  /// What only the catalog or the task's policies can tell.
  struct Advisers {
    /// Gives the root of a partition, or zero.
    std::function<Oid(Oid)> find_root;
    /// Called before the first row under another name. The table may then be followed no more.
    std::function<void(Table&)> meet_new_name;
    /// Called before the first row in another shape. Returns whether the table has taken that shape.
    std::function<bool(Table&, std::span<const WireColumn>)> meet_new_columns;
    /// Returns whether to empty the table.
    std::function<bool(const Table&)> meet_truncate;
  };

  PgoutputDecoder(LogPosition& position, ChangeBuffer& buffer, Advisers advisers);

  void Decode(std::string_view message);

  /// Takes note that the server has sent every transaction that committed before `lsn`.
  void Reach(Lsn lsn);

  [[nodiscard]] bool in_transaction() const { return in_transaction_; }

  /// Of the transaction that began last.
  [[nodiscard]] Lsn commit_lsn() const { return commit_lsn_; }

  /// Makes it an error if the server does not send the position's last transaction once more.
  void ExpectLastCommit() { expects_last_commit_ = true; }
  /// Where a reader must start.
  [[nodiscard]] Lsn start() const { return expects_last_commit_ ? position_.last_commit.lsn : position_.lsn; }

 private:
  /// A relation as the stream last described it, and a table that takes its changes.
  struct Relation {
    Oid oid = 0;
    TableName name;
    std::vector<WireColumn> columns;
    Table* table = nullptr;
    ChangeBuffer::Table* rows = nullptr;
    /// For each of the table's fields, its place in a tuple, which lacks those that were added since.
    /// Worked out at the first change that matters.
    std::optional<std::vector<std::size_t>> places;
    absl::flat_hash_set<std::string> enum_labels;
  };

  struct Cell {
    char kind;
    std::string_view bytes;
  };
  using Tuple = std::vector<Cell>;

  void DecodeBegin(ByteReader in);
  Table* RootOf(Oid relation);
  void DecodeRelation(ByteReader in);
  void DecodeChange(char kind, ByteReader in);
  void DecodeTruncate(ByteReader in);
  Relation* RelationToApply(Oid oid);
  [[nodiscard]] std::optional<std::vector<std::size_t>> FindPlaces(const Relation& relation) const;
  void Bind(Relation& relation);
  static void ReadTuple(ByteReader& in, const Relation& relation, Tuple& tuple);
  void FillFromOld();
  [[nodiscard]] bool IdentityChanged(const Relation& relation) const;
  void AppendRow(Relation& relation, const Tuple& tuple, Operation operation);

  LogPosition& position_;
  ChangeBuffer& buffer_;
  Advisers advisers_;
  absl::flat_hash_map<Oid, Table*> live_;
  absl::flat_hash_map<Oid, Table*> gone_;
  bool has_partitioned_ = false;
  /// A table that was renamed or became a partition may have two mirrors. The live one comes first.
  absl::flat_hash_map<Oid, std::vector<Relation>> relations_;
  /// The relation described by the message before this one, else zero.
  Oid just_described_ = 0;
  bool expects_last_commit_ = false;
  bool in_transaction_ = false;
  Lsn commit_lsn_ = 0;
  Timestamp commit_time_;
  Tuple old_;
  Tuple new_;
};

}  // namespace freshet::postgres
