#include "hudi/fold_chore.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "hudi/range_writer.h"

namespace freshet::hudi {

FoldChore::FoldChore(Ledger& ledger, std::span<const FileGroup> groups)
    : ledger_(ledger), context_(ledger.context()), started_(NextInstant(ledger.last_instant())) {
  for (const FileGroup& group : groups) inputs_.push_back(ledger.InputFor(group));
}

void FoldChore::Run(const std::stop_token& stop) {
  outputs_ = Fold(*context_, inputs_, started_, stop);
  for (FoldOutput& output : outputs_) output.base.path = context_->staging.Secure(output.base.path);
}

std::span<const FileGroup> FoldChore::FindInputs() const {
  return std::ranges::search(ledger_.state().groups, inputs_, {}, &FileGroup::BaseName,
                             [](const FoldInput& input) { return input.group.BaseName(); });
}

/// In the order of their instants.
std::vector<lake::Path> FoldChore::LaterLogs(std::span<const FileGroup> groups) const {
  std::multimap<Instant, lake::Path> later;
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    const FileSlice now = ledger_.InputFor(groups[index]).slice;
    for (const lake::Path& log : now.logs | std::views::drop(inputs_[index].group.log_count)) {
      later.emplace(ReadLogFile(log).at(0).instant, log);
    }
  }
  return later | std::views::values | std::ranges::to<std::vector>();
}

void FoldChore::CarryOver(const lake::Path& log, std::span<FileGroup> groups, PendingCommit& commit) const {
  const std::vector<LogBlock> blocks = ReadLogFile(log);
  const Instant& instant = blocks.at(0).instant;
  const Section section = groups[0].section;
  RangeWriter writer(*context_, instant, section.shard, groups);
  for (const LogBlock& block : blocks) {
    for (const std::string& key : block.deleted_keys) writer.DeleteEverywhere(key);
    for (int part = 0; block.rows && part < block.rows->PartCount(); ++part) {
      block.rows->Read(part, context_->stored_schema, [&](const Batch& rows) { writer.Add(section.partition, rows); });
    }
  }
  for (auto [group, output] : std::views::zip(groups, writer.Finish(context_->options.threads))) {
    group.span = output.group.span;
    if (output.file) commit.AddFile(group, *output.file, instant);
  }
}

void FoldChore::Stage() {
  const auto inputs = FindInputs();
  // Files in an older shape would do, but rewriting is the time to bring them up to date.
  if (inputs.empty() || context_ != ledger_.context()) {
    for (const FoldOutput& output : outputs_) lake::Remove(output.base.path);
    return;
  }
  const std::vector<lake::Path> later = LaterLogs(inputs);
  PendingCommit& commit = ledger_.Begin(PendingCommit::Purpose::kChore, started_);
  const auto groups = ledger_.InstallFold(inputs, outputs_);
  for (const lake::Path& log : later) CarryOver(log, groups, commit);
}

}  // namespace freshet::hudi
