#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/change_buffer.h"
#include "core/roster.h"
#include "mysql/catalog.h"
#include "mysql/ddl/statement.h"
#include "mysql/foreign_keys.h"

namespace freshet::mysql {

/// Keeps the position's tables as they were at that point of the log, and tells the roster what becomes of them.
class History {
 public:
  /// Where and when a statement was logged.
  struct Origin {
    Place place;
    Timestamp time;
    bool has_failed = false;
  };

  /// All arguments must outlive it.
  History(Tables& tables, Roster& roster, Catalog& catalog);

  /// Valid until the next statement.
  [[nodiscard]] const ForeignKeys& foreign_keys() const { return foreign_keys_; }

  /// Follows a statement that changes tables or their rows. A call that throws kHalted has changed nothing.
  void Apply(const Statement& statement, const Query& query, const Origin& origin, ChangeBuffer& buffer);

  /// Takes note of tables that came or went with no statement in the log. `listing` must be as of the position.
  void Reconcile(const std::vector<TableName>& listing);

  /// Ends the renames that were ignored, if their policy has changed since.
  void CatchUpWithPolicy();

  /// Gives up on a table's rows, unless its copy is from after `place`. `reason` completes "Table X ...".
  void Outdate(const std::string& table, const Place& place, const std::string& reason);
  /// The same for all that a change to the table may cascade into.
  void OutdateDescendants(const TableName& parent, const Place& place, const std::string& reason);
  /// Gives up on a table's definition as well.
  void Forget(const std::string& table, const std::string& reason);

  /// Whether the table's columns are no longer those that the buffer has.
  [[nodiscard]] bool IsReshaped(const std::string& table) const { return reshaped_.contains(table); }

 private:
  /// A table's name before and after a statement. One is empty for a table that is created or dropped.
  using Move = std::pair<TableName, TableName>;
  /// The names that tables have after a statement, by those that they are mirrored under.
  using Names = std::map<std::string, TableName>;

  void Outdate(const std::string& table, const std::string& reason);
  void Create(const Statement& statement, const Query& query, const Place& place);
  void Drop(const std::vector<TableName>& names, const Query& query, const Place& place);
  void Rename(const std::vector<TableName>& pairs, const Query& query);
  void Truncate(const TableName& name, const Query& query, const Origin& origin, ChangeBuffer& buffer);
  void Alter(const Statement& statement, const Query& query, const Place& place);
  void AlterColumns(const std::string& key, const Query& query, const Place& place);
  void Write(const Statement& statement, const Place& place);
  void Rearrange(const std::vector<Move>& moves, std::string_view statement);
  void YieldOldNames(Names& departing, Names& arriving) const;
  void ForgetReferencesTo(const TableName& parent);
  void Refresh();

  Tables& tables_;
  Roster& roster_;
  Catalog& catalog_;
  ForeignKeys foreign_keys_;
  std::set<std::string> reshaped_;
  std::set<std::string> outdated_;
};

}  // namespace freshet::mysql
