#include "task/starter.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <format>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "task/task.h"

namespace freshet {

std::string StarterTask(std::string name, const std::string& url, const std::string& target_path) {
  if (name.empty()) {
    std::string database = "db";
    RE2::PartialMatch(url, R"(://[^/]*/([A-Za-z]\w{0,50}))", &database);
    name = absl::AsciiStrToLower(database) + "_to_lake";
  }
  // JSON's strings are YAML's too.
  const auto quoted = [](const std::string& text) { return nlohmann::json(text).dump(); };
  return std::format(R"(# A Freshet task. Commented settings show the default, or an example where there is none.
# Values may read the environment, as a password should: see docs/task-file.md.
name: {}

source:
  url: {}
  # Without tables or regex, the whole database is mirrored.
  # tables: [orders, customers]
  # regex: 'sales\..*'
  # exclude: [audit_log]

target:
  # Tables land in PATH/DATABASE/TABLE. A relative path starts at this file.
  # It may also be s3://BUCKET/PREFIX or webhdfs://HOST:9870/PATH.
  path: {}
  # format: hudi                # or hive, which is always a log
  # mode: mirror                # or log: a row for each change
  # table_type: merge_on_read   # or copy_on_write
  # commit_interval: 5s         # 1m for hive
  # compact_within: 1h          # how far base files may trail the logs
  # partition: {{interval: day, column: created_at}}
  # metastore: thrift://metastore:9083
  # naming: {{prefix: ods_}}

# `freshet plan` shows what becomes of each table.
# tables:
#   orders: {{target: orders_v2, exclude_columns: [card]}}

# What to do at each kind of schema change: apply, ignore or error.
# ddl: {{add_column: apply, drop_column: apply, drop_table: ignore}}

# resources: {{memory: 512MiB, threads: auto}}
)",
                     quoted(name), quoted(url), quoted(target_path));
}

void CheckStarter(std::string text) {
  RE2::Replace(&text, R"(url: "\$\{\w+\})", R"(url: "postgresql://)");
  RE2::GlobalReplace(&text, R"(\$\{\w+\})", "1");
  try {
    ParseTask(text, "init");
  } catch (const Error& error) {
    // There is no file yet for a line number to refer to.
    Problem problem = error.problem();
    RE2::Replace(&problem.cause, R"(^init:\d+: )", "");
    throw Error(std::move(problem));
  }
}

}  // namespace freshet
