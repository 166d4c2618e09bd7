#include "pipeline/held_changes.h"

#include <arrow/api.h>
#include <arrow/io/file.h>

#include <ranges>

#include "core/arrow_status.h"
#include "core/spill.h"

namespace freshet {
namespace {

template <typename T>
void WriteValues(const std::vector<T>& values, arrow::io::OutputStream& file) {
  Check(file.Write(values.data(), static_cast<std::int64_t>(values.size() * sizeof(T))));
}

template <typename T>
std::vector<T> ReadValues(std::size_t count, arrow::io::InputStream& file) {
  std::vector<T> values(count);
  Unwrap(file.Read(static_cast<std::int64_t>(count * sizeof(T)), values.data()));
  return values;
}

void RemoveQuietly(const std::filesystem::path& path) {
  std::error_code left_to_the_target;
  std::filesystem::remove(path, left_to_the_target);
}

}  // namespace

void HeldChanges::Add(const Changes& changes) {
  File held{.path = target_.NewSpillFile()};
  const auto file = Unwrap(arrow::io::FileOutputStream::Open(held.path));
  for (const auto& [source, batches] : changes) {
    for (const ChangeBatch& batch : batches) {
      WriteSpilled(*batch.rows, *file);
      WriteValues(batch.operations, *file);
      WriteValues(batch.unsent, *file);
      held.parts.push_back({.source = source, .schema = batch.rows->schema(), .unsent_count = batch.unsent.size()});
      held.bytes += BytesOf(*batch.rows);
    }
  }
  Check(file->Close());
  const std::scoped_lock lock(mutex_);
  files_.push_back(std::move(held));
}

void HeldChanges::Release() {
  const std::scoped_lock lock(mutex_);
  released_ = files_.size();
}

void HeldChanges::Trim(bool keep_released) {
  const std::scoped_lock lock(mutex_);
  if (!keep_released) released_ = 0;
  for (; files_.size() > released_; files_.pop_back()) RemoveQuietly(files_.back().path);
}

std::size_t HeldChanges::released_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const File& file : files_ | std::views::take(released_)) bytes += file.bytes;
  return bytes;
}

Changes HeldChanges::Take(std::size_t bytes) {
  Changes changes;
  for (std::size_t taken = 0; taken < bytes;) {
    std::unique_lock lock(mutex_);
    if (released_ == 0) break;
    const File held = std::move(files_.front());
    files_.pop_front();
    --released_;
    lock.unlock();

    const auto file = Unwrap(arrow::io::ReadableFile::Open(held.path));
    RemoveQuietly(held.path);
    for (const Part& part : held.parts) {
      const Batch rows = ReadSpilled(*file, part.schema);
      changes[part.source].push_back(
          {.rows = rows,
           .operations = ReadValues<Operation>(static_cast<std::size_t>(rows->num_rows()), *file),
           .unsent = ReadValues<UnsentCell>(part.unsent_count, *file)});
    }
    taken += held.bytes;
  }
  return changes;
}

}  // namespace freshet
