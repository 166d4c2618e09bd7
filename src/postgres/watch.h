#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "core/roster.h"
#include "postgres/catalog.h"
#include "postgres/table_diff.h"

namespace freshet::postgres {

/// Notices DDL, which the log lacks, by comparing the catalog with the position's tables. The catalog is ahead of the
/// log. A change that needs a new copy anyway, or that suits the older rows too, is taken at once. Any other waits
/// until the log shows it, or has been read past the time when it was noticed.
class Watch {
 public:
  enum class Outcome : std::uint8_t {
    kSame,
    /// The catalog has changes that the log has yet to reach.
    kAhead,
    /// The position's tables have changed, and the roster knows how.
    kChanged,
  };

  /// All arguments must outlive it. Forgets the tables that are no longer selected, and takes what it can at once.
  Watch(Connection& control, const Setup& setup, LogPosition& position, Roster& roster);

  /// As of the last look.
  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  /// The selected tables, those of the position as it has them.
  [[nodiscard]] SourceCatalog Describe() const;

  Outcome Compare(bool at_marker);

  // As PgoutputDecoder::Advisers.
  void MeetNewName(Table& known);
  bool MeetNewColumns(Table& known, std::span<const WireColumn> columns);
  bool MeetTruncate(const Table& known) { return roster_.Truncate(known.name.Qualified()); }

 private:
  void Look();
  [[nodiscard]] Lsn EndOfLog();
  bool HasPassed(const std::string& change, bool at_marker);
  [[nodiscard]] std::string NewNameOf(const Table& known) const;
  bool FollowIgnoredRenames();
  Outcome CompareNames(bool at_marker);
  Outcome CompareColumns(Table& known, const LiveTable& live, bool at_marker);
  [[nodiscard]] bool Halts(const ColumnChange& change) const;
  [[nodiscard]] bool NeedsCopy(const ColumnChange& change) const;
  [[nodiscard]] bool MayRewritePartitions(const Table& known, const Table& live,
                                          const std::vector<ColumnChange>& changes) const;
  [[nodiscard]] std::optional<std::string> FindReasonToCopy(const Table& known, const LiveTable& live,
                                                            const std::vector<ColumnChange>& changes) const;
  void Take(const std::vector<ColumnChange>& changes, const Table& live, Table& known);
  void CompareRenamed(const Roster::Departure& departure);
  void Report(const std::vector<ColumnChange>& changes);

  Connection& control_;
  const Setup& setup_;
  LogPosition& position_;
  Roster& roster_;
  std::string digest_;
  std::unique_ptr<Catalog> catalog_;
  /// After all DDL that the catalog shows. Zero until it is needed.
  Lsn end_of_log_ = 0;
  std::map<std::string, Lsn> noticed_at_;
  /// Tables whose rows have been passed over since they were renamed.
  std::set<Oid> abandoned_;
};

}  // namespace freshet::postgres
