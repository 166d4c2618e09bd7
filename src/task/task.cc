#include "task/task.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>
#include <re2/re2.h>
#include <sched.h>

#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>
#include <optional>
#include <ranges>

#include "core/error.h"
#include "task/setting.h"
#include "task/table_settings.h"
#include "task/target_settings.h"
#include "task/url.h"

namespace freshet {
namespace {

constexpr std::size_t kLargestFile = 4 * kMiB;

std::size_t AvailableCores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void ReadUrl(const Setting& setting, SourceSettings& source) {
  const std::string url(absl::StripAsciiWhitespace(setting.Text(QuoteForUrl)));
  const std::string remedy =
      "Write it as postgresql://USER:${PASSWORD}@HOST:5432/DATABASE, or with mysql:// for MySQL and MariaDB.";
  std::string scheme;
  std::string rest;
  if (!RE2::FullMatch(url, R"((?s)(?i:jdbc:)?([A-Za-z]\w*)(?:\+\w+)?(://.*))", &scheme, &rest))
    setting.Fail("is not a URL", remedy);
  absl::AsciiStrToLower(&scheme);
  if (scheme == "mysql" || scheme == "mariadb") {
    source.system = SourceSettings::System::kMysql;
  } else if (scheme != "postgresql" && scheme != "postgres") {
    setting.FailUnsupported(std::format("with {}:// ", scheme), remedy);
  }
  source.url = EscapePassword(scheme + rest);
}

void ReadStart(const Setting& setting, SourceSettings& source) {
  using Start = SourceSettings::Start;
  const std::string start =
      source.system == SourceSettings::System::kPostgres
          ? setting.Matching("(?i)snapshot|now|[0-9a-f]{1,8}/[0-9a-f]{1,8}",
                             "Use snapshot, now, or a log position such as 0/16B3748.")
          : setting.Matching(R"((?i)snapshot|now|[^\s:]+\.\d+:\d{1,18}|([0-9a-f-]{36}:[\w:-]+|\d+-\d+-\d+|[,\s])+)",
                             "Use snapshot, now, a binlog position such as binlog.000042:157, or a GTID set.");
  if (absl::EqualsIgnoreCase(start, "snapshot")) return;
  source.start = absl::EqualsIgnoreCase(start, "now") ? Start::kNow : Start::kPosition;
  source.start_position = start;
}

void ReadSource(const Setting& section, SourceSettings& source) {
  const auto read_tables = [&](const Setting& s) {
    source.selection.tables = s.TextList();
    if (source.selection.tables.empty()) s.Fail("is empty", "List tables, or remove the key for the whole database.");
  };
  // What it may be depends on the URL, which may come after it.
  std::optional<Setting> start;
  section.ReadKeys(
      {{"url", [&](const Setting& s) { ReadUrl(s, source); }},
       {"tables", read_tables},
       {"regex", [&](const Setting& s) { source.selection.regex = s.Regex(); }},
       {"exclude", [&](const Setting& s) { source.selection.exclude = s.TextList(); }},
       {"start", Setting::KeepIn(start)},
       {"slot",
        [&](const Setting& s) { source.slot = s.Matching("[a-z0-9_]{1,63}", "Slot names hold a-z, 0-9 and _."); }},
       {"publication", [&](const Setting& s) { source.publication = s.Matching(".{1,63}", "Name a publication."); }},
       {"format", nullptr},
       {"group_id", nullptr},
       {"origin", nullptr},
       {"timezone", nullptr}},
      {"url"});
  if (start) ReadStart(*start, source);
  const bool is_postgres = source.system == SourceSettings::System::kPostgres;
  if (!is_postgres && !(source.slot.empty() && source.publication.empty()))
    section.Fail("names a slot or publication, which only PostgreSQL has",
                 "Remove source.slot and source.publication.");
  if (is_postgres && source.start == SourceSettings::Start::kPosition && source.slot.empty()) {
    section.Fail("starts at a position, but a new slot cannot reach back to one",
                 "Name a slot that holds the position in source.slot, or start from snapshot or now.");
  }
}

void ReadPolicies(const Setting& section, DdlPolicies& policies) {
  std::map<std::string, Setting::Reader> readers;
  for (const auto [kind, name] : std::views::enumerate(kChangeKindNames)) {
    readers[std::string(name)] = [&policy = policies[static_cast<ChangeKind>(kind)]](const Setting& s) {
      const std::vector<std::string> names{"apply", "ignore", "error"};
      policy = static_cast<Policy>(std::ranges::find(names, s.Choice(names)) - names.begin());
    };
  }
  section.ReadKeys(readers);
}

void ReadResources(const Setting& section, Task& task) {
  section.ReadKeys(
      {{"memory", [&](const Setting& s) { task.memory.total_bytes = s.Bytes(64 * kMiB, 16 * kKiB * kMiB); }},
       {"threads", [&](const Setting& s) {
          const std::string count = s.Matching(R"((?i)auto|[1-9]\d{0,2})", "Use auto, or 1 to 999.");
          if (absl::ascii_isdigit(count[0])) task.threads = std::stoul(count);
        }}});
}

void CheckDescription(const Setting& setting) {
  if (RE2::PartialMatch(setting.Text(), "(?s)^.{1000}.")) setting.Fail("is too long", "Keep to 1,000 characters.");
}

std::string ReadTimezone(const Setting& setting) {
  // Abseil also takes a file's path and "localtime", which mean something else on the next machine.
  std::string name = setting.Text();
  if (absl::TimeZone zone; !RE2::FullMatch(name, R"([A-Z][\w/+-]*)") || !absl::LoadTimeZone(name, &zone))
    setting.Fail(std::format("cannot be '{}'", name), "Use a name such as UTC or Asia/Shanghai.");
  return name;
}

}  // namespace

Task ParseTask(const std::string& text, const std::filesystem::path& file) {
  Task task;
  task.threads = AvailableCores();
  std::string timezone = "UTC";
  std::optional<Setting> target;
  std::optional<Setting> tables;
  Setting::Parse(text, file)
      .ReadKeys({{"name",
                  [&](const Setting& s) {
                    task.name =
                        s.Matching("[a-z][a-z0-9_]{3,62}", "Use 4 to 63 of a-z, 0-9 and _, starting with a letter.");
                  }},
                 {"description", CheckDescription},
                 {"timezone", [&](const Setting& s) { timezone = ReadTimezone(s); }},
                 {"source", [&](const Setting& s) { ReadSource(s, task.source); }},
                 {"target", Setting::KeepIn(target)},
                 {"tables", Setting::KeepIn(tables)},
                 {"heartbeat",
                  [&](const Setting& section) {
                    section.ReadKeys({{"interval", [&](const Setting& s) { task.heartbeat_interval = s.TimeSpan(); }},
                                      {"job_id", nullptr}});
                  }},
                 {"resources", [&](const Setting& s) { ReadResources(s, task); }},
                 {"ddl", [&](const Setting& s) { ReadPolicies(s, task.ddl); }},
                 {"consistency", nullptr}},
                {"name", "source", "target"});
  task.target = ReadTargetSettings(target.value(), file, timezone);
  if (tables) task.tables = ReadTableSettings(*tables, task.target.is_log, timezone);
  task.threads = std::min(task.threads, task.memory.most_threads());
  return task;
}

Task ReadTask(const std::filesystem::path& file) {
  std::string text(kLargestFile + 1, '\0');
  std::ifstream in(file, std::ios::binary);
  in.read(text.data(), std::ssize(text));
  if (!in.eof()) {
    throw Error({.kind = ErrorKind::kUsage,
                 .cause = std::format("Cannot read the task file {}: {}.", RedactUrls(file),
                                      in ? "it is larger than 4 MiB" : std::strerror(errno)),
                 .remedy = "Name a task file, such as the one that `freshet init` writes."});
  }
  text.resize(static_cast<std::size_t>(in.gcount()));
  return ParseTask(text, file);
}

}  // namespace freshet
