#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hudi/ledger.h"

namespace freshet::hudi {

/// Folds groups off the write path, then carries over the logs that they gained meanwhile.
/// Its instant is taken when it is staged, so instants complete in order and readers never meet a pending plan.
class FoldChore final : public lake::Chore {
 public:
  FoldChore(Ledger& ledger, std::span<const FileGroup> groups);

  void Run(const std::stop_token& stop) override;
  void Stage() override;

 private:
  /// Where the inputs are now. Empty if any has been rewritten or replaced.
  [[nodiscard]] std::span<const FileGroup> FindInputs() const;
  [[nodiscard]] std::vector<lake::Path> LaterLogs(std::span<const FileGroup> groups) const;
  void CarryOver(const lake::Path& log, std::span<FileGroup> groups, PendingCommit& commit) const;

  Ledger& ledger_;
  std::shared_ptr<const WriteContext> context_;
  Instant started_;
  std::vector<FoldInput> inputs_;
  std::vector<FoldOutput> outputs_;
};

}  // namespace freshet::hudi
