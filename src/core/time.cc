#include "core/time.h"

#include <absl/strings/str_cat.h>
#include <absl/time/civil_time.h>

#include <format>

namespace freshet {
namespace {

constexpr absl::CivilDay kEpoch(1970, 1, 1);

}  // namespace

std::int64_t DaysSinceEpoch(CivilDate date) { return absl::CivilDay(date.year, date.month, date.day) - kEpoch; }

CivilDate DateOf(std::int64_t days_since_epoch) {
  const absl::CivilDay day = kEpoch + days_since_epoch;
  return {.year = day.year(), .month = day.month(), .day = day.day()};
}

std::string FormatYear(std::int64_t year) {
  return absl::StrCat(absl::Dec(year, year < 0 ? absl::kZeroPad5 : absl::kZeroPad4));
}

Timestamp Now() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

std::string FormatIso(Timestamp time) { return std::format("{:%FT%TZ}", time); }

}  // namespace freshet
