#include "hudi/range_writer.h"

#include <arrow/api.h>

#include <algorithm>
#include <ranges>

#include "core/parallel.h"

namespace freshet::hudi {

RangeWriter::RangeWriter(const WriteContext& context, Instant instant, std::string shard,
                         std::span<const FileGroup> groups, std::vector<std::string> new_bounds)
    : context_(context),
      instant_(std::move(instant)),
      shard_(std::move(shard)),
      new_bounds_(std::move(new_bounds)),
      gatherer_(context.options.budget, context.staging,
                [this](std::size_t slot, const Batches& rows) { FileFor(slot).WriteRowGroup(rows, may_spread_); }) {
  for (const FileGroup& group : groups) AddSlot(group);
}

void RangeWriter::AddSlot(FileGroup group) {
  partitions_.try_emplace(group.section.partition, slots_.size()).first->second.bounds.push_back(group.lower);
  slots_.push_back({.group = std::move(group)});
}

const RangeWriter::Ranges& RangeWriter::RangesOf(const std::string& partition) {
  const std::scoped_lock lock(mutex_);
  if (!partitions_.contains(partition)) {
    for (const std::string& lower : new_bounds_)
      AddSlot({.id = NewFileId(), .section = {.shard = shard_, .partition = partition}, .lower = lower});
  }
  return partitions_.at(partition);
}

GroupFile& RangeWriter::FileFor(std::size_t index) {
  const std::scoped_lock lock(mutex_);
  Slot& slot = slots_[index];
  if (!slot.file) slot.file = std::make_unique<GroupFile>(context_, slot.group, instant_);
  return *slot.file;
}

void RangeWriter::Add(const std::string& partition, const Batch& rows, const arrow::BinaryArray& keys,
                      const RowIndexes& picked) {
  const Ranges& ranges = RangesOf(partition);
  for (const auto& [range, routed] : std::views::enumerate(RouteToRanges(ranges.bounds, keys, picked))) {
    if (routed.empty()) continue;
    const std::size_t slot = ranges.first_slot + static_cast<std::size_t>(range);
    KeySpan span;
    span.Include(keys, routed);
    {
      const std::scoped_lock lock(mutex_);
      slots_[slot].group.span.Include(span);
      span_.Include(span);
    }
    gatherer_.Add(slot, TakeRows(rows, routed));
  }
}

void RangeWriter::Delete(const std::string& partition, std::string_view key, std::string_view record_key) {
  const std::scoped_lock lock(mutex_);
  const auto ranges = partitions_.find(partition);
  if (ranges == partitions_.end()) return;
  Slot& slot = slots_[ranges->second.first_slot + RangeOf(ranges->second.bounds, key)];
  if (!slot.group.HasBase()) return;
  span_.Include(key);
  slot.deletes.emplace_back(record_key);
}

void RangeWriter::DeleteEverywhere(const std::string& record_key) {
  const std::scoped_lock lock(mutex_);
  for (Slot& slot : slots_) slot.deletes.push_back(record_key);
}

std::vector<RangeWriter::Output> RangeWriter::Finish(std::size_t threads, bool even_if_empty) {
  std::vector<Output> outputs(slots_.size());
  ParallelFor(slots_.size(), threads, [&](std::size_t index) {
    gatherer_.Drain(index);
    Slot& slot = slots_[index];
    if (slot.file || !slot.deletes.empty() || even_if_empty) outputs[index].file = FileFor(index).Finish(slot.deletes);
    slot.file.reset();
    outputs[index].group = std::move(slot.group);
  });
  std::ranges::stable_sort(outputs, {}, [](const Output& output) -> auto& { return output.group.section; });
  return outputs;
}

}  // namespace freshet::hudi
