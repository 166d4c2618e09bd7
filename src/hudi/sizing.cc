#include "hudi/sizing.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace freshet::hudi {
namespace {

constexpr double kBytesPerRow = 64;
constexpr double kStoredPerSourceByte = 0.8;
constexpr double kSplitWeight = 2;
constexpr double kLargestUnsplitFold = 1.5;
constexpr double kMergedWeight = 0.5;
constexpr double kLogsPerFold = 32;
constexpr int kMostLogs = 200;
/// Below this weight, only their number or age makes logs worth folding.
constexpr double kLightLogs = 0.125;

}  // namespace

double Sizing::Weight(FileSize size) const {
  return std::max(static_cast<double>(size.bytes), static_cast<double>(size.rows) * kBytesPerRow) / file_bytes_;
}

std::size_t Sizing::GroupsFor(TableScan::Size size) const {
  const double weight = std::max(size.bytes * kStoredPerSourceByte, size.rows * kBytesPerRow) / file_bytes_;
  return static_cast<std::size_t>(std::max(1.0, std::ceil(weight)));
}

std::size_t Sizing::PartsFor(double weight) {
  return weight > kLargestUnsplitFold ? static_cast<std::size_t>(std::ceil(weight)) : 1;
}

bool Sizing::IsFull(const FileGroup& group) const { return Weight(group.base + group.logs) >= 1; }

bool Sizing::IsOverloaded(const FileGroup& group) const {
  return group.log_count >= kMostLogs || Weight(group.logs) >= kSplitWeight || KeyMemoryShare(group) >= 1;
}

/// How much of what a fold may hold the logs' keys would take.
double Sizing::KeyMemoryShare(const FileGroup& group) const {
  constexpr std::int64_t kIndexBytesPerKey = 40;
  return static_cast<double>(group.logs.key_bytes + (group.logs.rows * kIndexBytesPerKey)) / fold_key_bytes_;
}

bool Sizing::NeedsSplit(const FileGroup& group) const {
  // One huge row, or very many equal ones, cannot be split. Try again only once the group has grown.
  constexpr double kGrowth = 1.25;
  const double weight = Weight(group.base + group.logs);
  return weight >= kSplitWeight && (!group.folded || weight >= kGrowth * Weight(group.base));
}

/// At 1 or more, a fold is worth its cost.
double Sizing::LogPressure(const FileGroup& group) const {
  return std::max({group.log_count / kLogsPerFold, KeyMemoryShare(group) * 2,
                   Weight(group.logs) / std::max(Weight(group.base) / 2, kLightLogs)});
}

Sizing::Run Sizing::SmallNeighbours(Run groups) const {
  for (std::size_t first = 0; first < groups.size(); ++first) {
    double weight = 0;
    std::size_t end = first;
    while (end < groups.size() && InOneSection(groups[first], groups[end]) &&
           (weight += Weight(groups[end].base + groups[end].logs)) <= kMergedWeight)
      ++end;
    if (end - first > 1) return groups.subspan(first, end - first);
  }
  return {};
}

bool Sizing::IsSmall(const FileGroup& group) const { return Weight(group.base) < kMergedWeight; }

Sizing::Run Sizing::NextMerge(Run groups, const Instant& expired, bool only_overdue) const {
  const auto belong_together = [this](const FileGroup& one, const FileGroup& next) {
    return InOneSection(one, next) && IsSmall(one) && IsSmall(next);
  };
  for (const Run small : groups | std::views::chunk_by(belong_together)) {
    if (small.size() == 1) continue;
    double weight = 0;
    std::size_t count = 0;
    while (count < small.size() && (weight += Weight(small[count].base)) <= 1) ++count;
    const bool is_overdue = static_cast<double>(small.size()) >= kLogsPerFold || small[1].base_instant <= expired;
    if (is_overdue || (!only_overdue && count < small.size())) return small.first(count);
  }
  return {};
}

Sizing::Run Sizing::NextFold(Run groups, const Instant& expired, bool only_overdue) const {
  const auto is_overdue = [&](const FileGroup& group) {
    return NeedsSplit(group) || group.log_count >= kLogsPerFold || (group.log_count > 0 && group.first_log <= expired);
  };
  // The longest waiting first, so that hot groups cannot starve the others.
  Run chosen;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (!is_overdue(groups[index]) && (only_overdue || LogPressure(groups[index]) < 1)) continue;
    if (chosen.empty() || groups[index].first_log < chosen[0].first_log) chosen = groups.subspan(index, 1);
  }
  return chosen.empty() ? SmallNeighbours(groups) : chosen;
}

}  // namespace freshet::hudi
