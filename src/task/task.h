#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/memory_budget.h"
#include "core/metastore_url.h"
#include "core/partitioning.h"
#include "core/schema_change.h"
#include "core/storage_url.h"
#include "core/table_definition.h"
#include "core/time.h"

namespace freshet {

struct Selection {
  std::vector<std::string> tables;
  std::string regex;
  std::vector<std::string> exclude;
};

struct SourceSettings {
  enum class Start : std::uint8_t { kSnapshot, kNow, kPosition };

  enum class System : std::uint8_t { kPostgres, kMysql };

  System system = System::kPostgres;
  /// May hold a password: never print it.
  std::string url;
  Selection selection;
  Start start = Start::kSnapshot;
  std::string start_position;
  /// Objects that someone else made. Empty for our own.
  std::string slot;
  std::string publication;
};

struct Naming {
  struct Rule {
    /// An RE2 pattern, and its replacement in RE2's syntax.
    std::string from;
    std::string to;
  };

  std::vector<Rule> replace;
  std::string prefix;
  std::string suffix;
};

struct Merge {
  /// Matches the whole of a qualified source name.
  std::string regex;
  /// The database may be empty.
  TableName target;
};

struct TargetSettings {
  StorageUrl path;
  /// What other engines call `path`, with no slash at its end. Empty if they use the same URL.
  std::string location;
  /// Empty for the source's.
  std::string database;
  TableFormat format = TableFormat::kMergeOnRead;
  bool is_log = false;
  /// With the mode's default and the task's time zone filled in. Its column is as the user wrote it.
  Partitioning partition;
  std::optional<MetastoreUrl> metastore;
  Naming naming;
  std::vector<Merge> merges;
  /// Each has its constant.
  std::vector<Column> fields;
  Duration commit_interval = std::chrono::seconds(5);
  Duration compact_within = std::chrono::hours(1);
  Duration retention = std::chrono::minutes(10);
  std::size_t file_bytes = 64 * kMiB;
};

/// Source columns are named as the user wrote them.
struct TableSettings {
  /// Either part may be empty. A name in `create_sql` fills it in.
  TableName target;
  std::vector<std::string> key;
  /// To spellings that SetDeclaredType takes.
  std::map<std::string, std::string> types;
  std::vector<std::string> exclude_columns;
  /// To valid names in lower case.
  std::map<std::string, std::string> rename_columns;
  // These two replace the target's.
  std::optional<std::vector<Column>> fields;
  std::optional<Partitioning> partition;
  std::optional<TableDefinition> create_sql;
  bool adopt = false;
};

struct Task {
  std::string name;
  SourceSettings source;
  TargetSettings target;
  /// By source table or the target of a merge, as the user wrote it.
  std::map<std::string, TableSettings> tables;
  DdlPolicies ddl;
  Duration heartbeat_interval = std::chrono::seconds(5);
  MemoryBudget memory{.total_bytes = 512 * kMiB};
  std::size_t threads = 1;
};

/// Throws kUsage, naming the line, for any mistake.
Task ReadTask(const std::filesystem::path& file);

/// `file` names the text in messages, and is where a relative target.path starts from.
Task ParseTask(const std::string& text, const std::filesystem::path& file);

}  // namespace freshet
