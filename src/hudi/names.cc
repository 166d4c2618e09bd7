#include "hudi/names.h"

#include <re2/re2.h>

#include <format>
#include <sstream>

#include "core/error.h"
#include "core/uuid.h"

namespace freshet::hudi {

Instant InstantAt(Timestamp time) {
  Instant instant = std::format("{:%Y%m%d%H%M%S}", std::chrono::floor<Duration>(time));
  std::erase(instant, '.');
  return instant;
}

Instant NextInstant(const Instant& last) {
  constexpr std::size_t kDigitsToSeconds = 14;
  if (Instant now = InstantAt(Now()); now > last) return now;
  std::chrono::sys_time<Duration> time;
  std::istringstream text(std::string(last).insert(kDigitsToSeconds, "."));
  if (!(text >> std::chrono::parse("%Y%m%d%H%M%S", time))) ThrowDamaged(std::format("{} is no Hudi instant.", last));
  return InstantAt(time + Duration(1));
}

std::string NewFileId() { return NewUuid() + "-0"; }

std::string BaseFileName(std::string_view file_id, std::string_view instant) {
  return std::format("{}_0-0-0_{}.parquet", file_id, instant);
}

std::string LogFileName(std::string_view file_id, std::string_view base_instant, int version) {
  return std::format(".{}_{}.log.{}_0-0-0", file_id, base_instant, version);
}

std::optional<DataFileName> ParseDataFileName(const std::string& name) {
  static const RE2 kBase(R"(([^._][^_]*)_[\d-]+_(\d+)\.parquet)");
  static const RE2 kLog(R"(\.([^._][^_]*)_(\d+)\.log\.(\d+)(?:_[\d-]+)?)");
  DataFileName parsed;
  if (RE2::FullMatch(name, kBase, &parsed.file_id, &parsed.base_instant) ||
      RE2::FullMatch(name, kLog, &parsed.file_id, &parsed.base_instant, &parsed.log_version)) {
    return parsed;
  }
  return std::nullopt;
}

}  // namespace freshet::hudi
