#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/batches.h"

namespace freshet {

inline constexpr std::string_view kHourlyLayout = "yyyy=%Y/mm=%m/dd=%d/hh=%H";
inline constexpr std::string_view kDailyLayout = "yyyy=%Y/mm=%m/dd=%d";

/// How a table's rows are put in folders by time.
struct Partitioning {
  /// Levels of `name=pattern` with slashes between. A pattern has text and any of %Y, %m, %d and %H.
  /// Empty for a table with no partitions.
  std::string layout{};
  /// A date or timestamp column. Empty for `_execute_time_`.
  std::string column{};
  /// It does not apply to a date.
  std::string timezone{};

  [[nodiscard]] bool empty() const { return layout.empty(); }
  [[nodiscard]] std::vector<std::string> ColumnNames() const;
  bool operator==(const Partitioning&) const = default;
};

/// Whether rows can be partitioned by a column of this type.
bool IsPartitionType(const arrow::DataType& type);

/// What is wrong with a layout, if anything. It completes a sentence about the layout.
std::optional<std::string> CheckLayout(std::string_view layout);

/// The value at each level of a partition's folder, unescaped. Hive's default partition is NULL.
std::vector<std::optional<std::string>> PartitionValues(std::string_view partition);

/// Finds rows' partitions: their folders below the table's, escaped as Hive does. Thread-safe.
class Partitioner {
 public:
  explicit Partitioner(Partitioning partitioning);

  /// With no partitions, all go to the empty one. Indexes keep their order.
  [[nodiscard]] std::map<std::string, RowIndexes> Split(const arrow::RecordBatch& rows, RowIndexes picked) const;

 private:
  Partitioning partitioning_;
  absl::TimeZone zone_;
};

}  // namespace freshet
