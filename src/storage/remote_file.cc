#include <algorithm>
#include <utility>

#include "core/arrow_status.h"
#include "core/range_file.h"
#include "storage/storage.h"

namespace freshet::storage {
namespace {

/// Footers and frames are read in many small pieces, so each request brings their surroundings too.
class RemoteFile final : public RangeFile {
 public:
  RemoteFile(Storage& storage, std::string path)
      : RangeFile(storage.Size(path)), storage_(storage), path_(std::move(path)) {}

 private:
  arrow::Result<std::shared_ptr<arrow::Buffer>> Fetch(std::int64_t offset, std::int64_t count) override {
    constexpr std::int64_t kLeastBytes = 128 << 10;
    if (!window_ || offset < window_start_ || offset + count > window_start_ + window_->size()) {
      const std::int64_t bytes = std::min(std::max(count, kLeastBytes), size());
      const std::int64_t start = std::min(offset, size() - bytes);
      try {
        window_ = arrow::Buffer::FromString(storage_.ReadRange(path_, start, bytes));
      } catch (const Error& error) {
        return StatusOf(error);
      }
      window_start_ = start;
    }
    return arrow::SliceBuffer(window_, offset - window_start_, count);
  }

  Storage& storage_;
  std::string path_;
  std::int64_t window_start_ = 0;
  std::shared_ptr<arrow::Buffer> window_;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> Storage::Open(const std::string& path) {
  return std::make_shared<RemoteFile>(*this, path);
}

}  // namespace freshet::storage
