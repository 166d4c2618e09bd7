#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "task/plan.h"

/// A plan as users see it.
namespace freshet {

enum class PlanStatus : std::uint8_t { kCompleted, kIncomplete, kMapping, kAbnormal, kFailed, kAlert };

inline constexpr std::array kPlanStatusNames{"completed", "incomplete", "mapping", "abnormal", "failed", "alert"};
inline constexpr std::array kCreationNames{"automatic", "existing", "custom"};

/// Either side is empty if it lacks the column.
struct ColumnPair {
  std::string source{};
  std::string source_type{};
  std::string target{};
  std::string type{};
};

struct PlanRow {
  std::string source;
  TableName target;
  TableLayout layout;
  Creation creation;
  PlanStatus status = PlanStatus::kCompleted;
  std::string reason{};
  std::string remedy{};
  std::vector<std::string> notes{};
  std::vector<std::string> key{};
  std::vector<ColumnPair> columns{};
  /// Statements that end in semicolons. Empty if it has failed, or if there is nothing to create or add.
  std::string ddl{};
};

struct PlanReport {
  std::vector<PlanRow> rows;
  std::vector<std::string> warnings;
};

struct PlanFilter {
  /// Part of the source's or the target's name, in any letter case.
  std::string search;
  // Names from the lists above. With none, any will do.
  std::vector<std::string> statuses;
  std::vector<std::string> creations;

  [[nodiscard]] bool Admits(const PlanRow& row) const;
};

/// `held_by` gives the shape of a target table that is ours, if it has one. It may throw, and must be thread-safe.
PlanReport ReportOn(const Task& task, const Plan& plan, const Progress& committed, const TaskStatus& status,
                    const std::function<std::optional<TableSchema>(const PlannedTable&)>& held_by);

}  // namespace freshet
