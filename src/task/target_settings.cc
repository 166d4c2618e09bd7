#include "task/target_settings.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <format>

#include "task/shape_settings.h"
#include "task/target_urls.h"

namespace freshet {
namespace {

std::string ReadDatabase(const Setting& setting) {
  std::string name = absl::AsciiStrToLower(setting.Matching(".+", "Name a database, or remove the key."));
  CheckTargetName(setting, {.container = name, .table = ""});
  return name;
}

Naming::Rule ReadNamingRule(const Setting& item) {
  Naming::Rule rule;
  item.ReadKeys({{"from", [&](const Setting& s) { rule.from = s.Regex(); }},
                 {"to", [&](const Setting& s) { rule.to = s.IsNull() ? "" : s.Text(); }}},
                {"from", "to"});
  // Java's spelling of a group. A name has no other use for a dollar sign.
  RE2::GlobalReplace(&rule.to, R"(\$(\d))", R"(\\\1)");
  const RE2 from(rule.from);
  if (std::string fault; !from.CheckRewriteString(rule.to, &fault)) {
    item.Fail(std::format("has a `to` that does not fit '{}', which has {} groups", rule.from,
                          from.NumberOfCapturingGroups()),
              R"(Write $1 or \1 for what the first pair of parentheses in `from` matches, and no other backslash.)");
  }
  return rule;
}

Naming ReadNaming(const Setting& section) {
  const auto read_affix = [](const Setting& s) {
    if (s.IsNull()) return std::string();
    return absl::AsciiStrToLower(s.Matching(R"(\w{0,32})", "Use up to 32 letters, digits and underscores."));
  };
  Naming naming;
  const auto read_rule = [&](const Setting& item) { naming.replace.push_back(ReadNamingRule(item)); };
  section.ReadKeys({{"replace", [&](const Setting& s) { s.ForEachItem(read_rule); }},
                    {"prefix", [&](const Setting& s) { naming.prefix = read_affix(s); }},
                    {"suffix", [&](const Setting& s) { naming.suffix = read_affix(s); }}});
  return naming;
}

std::vector<Merge> ReadMerges(const Setting& list) {
  std::vector<Merge> merges;
  list.ForEachItem([&](const Setting& item) {
    Merge& merge = merges.emplace_back();
    item.ReadKeys({{"regex", [&](const Setting& s) { merge.regex = s.Regex(); }},
                   {"target", [&](const Setting& s) { merge.target = ReadTargetName(s); }}},
                  {"regex", "target"});
  });
  return merges;
}

void ReadHudiKind(const std::optional<Setting>& mode, const std::optional<Setting>& table_type,
                  TargetSettings& target) {
  target.is_log = mode && mode->Choice({"mirror", "log"}) == "log";
  if (table_type && table_type->Choice({"merge_on_read", "copy_on_write"}) == "copy_on_write")
    target.format = TableFormat::kCopyOnWrite;
}

void ReadHiveKind(const std::optional<Setting>& mode, const std::optional<Setting>& table_type,
                  TargetSettings& target) {
  if (mode && mode->Choice({"mirror", "log"}) == "mirror") {
    mode->Fail("cannot be mirror with format hive, whose tables are change logs",
               "Remove it and read current rows from the view TABLE_current, or use format hudi.");
  }
  if (table_type) table_type->Fail("is only for Hudi, but the format is hive", "Remove it, or use format hudi.");
  target.format = TableFormat::kHive;
  target.is_log = true;
  target.commit_interval = std::chrono::minutes(1);
}

}  // namespace

TargetSettings ReadTargetSettings(const Setting& section, const std::filesystem::path& file,
                                  const std::string& timezone) {
  TargetSettings target;
  bool is_hive = false;
  std::optional<Setting> mode;
  std::optional<Setting> table_type;
  std::optional<Setting> commit_interval;
  std::optional<Setting> partition;
  section.ReadKeys({{"path", [&](const Setting& s) { target.path = ReadStorageUrl(s, file); }},
                    {"location", [&](const Setting& s) { target.location = ReadLocation(s); }},
                    {"database", [&](const Setting& s) { target.database = ReadDatabase(s); }},
                    {"format", [&](const Setting& s) { is_hive = s.Choice({"hudi", "hive"}) == "hive"; }},
                    {"mode", Setting::KeepIn(mode)},
                    {"table_type", Setting::KeepIn(table_type)},
                    {"commit_interval", Setting::KeepIn(commit_interval)},
                    {"compact_within", [&](const Setting& s) { target.compact_within = s.TimeSpan(); }},
                    {"retention", [&](const Setting& s) { target.retention = s.TimeSpan(); }},
                    // A log may reach twice this, and its block must stay under 2 GiB.
                    {"file_size", [&](const Setting& s) { target.file_bytes = s.Bytes(64 * kKiB, 512 * kMiB); }},
                    {"partition", Setting::KeepIn(partition)},
                    {"metastore", [&](const Setting& s) { target.metastore = ReadMetastoreUrl(s); }},
                    {"naming", [&](const Setting& s) { target.naming = ReadNaming(s); }},
                    {"merge", [&](const Setting& s) { target.merges = ReadMerges(s); }},
                    {"fields", [&](const Setting& s) { target.fields = ReadConstantFields(s); }}},
                   {"path"});
  is_hive ? ReadHiveKind(mode, table_type, target) : ReadHudiKind(mode, table_type, target);
  if (commit_interval) target.commit_interval = commit_interval->TimeSpan();
  target.partition = ReadPartitioning(partition, target.is_log, timezone);
  return target;
}

}  // namespace freshet
