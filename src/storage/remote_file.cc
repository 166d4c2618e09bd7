#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <utility>

#include "core/arrow_status.h"
#include "storage/storage.h"

namespace freshet::storage {
namespace {

/// Footers and frames are read in many small pieces, so each request brings their surroundings too.
class RemoteFile final : public arrow::io::RandomAccessFile {
 public:
  RemoteFile(Storage& storage, std::string path)
      : storage_(storage), path_(std::move(path)), size_(storage_.Size(path_)) {}

  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(count));
    std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(out));
    return bytes->size();
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    count = std::max<std::int64_t>(0, std::min(count, size_ - position_));
    if (count == 0) return arrow::Buffer::FromString("");
    if (!window_ || position_ < window_start_ || position_ + count > window_start_ + window_->size()) {
      try {
        Fetch(count);
      } catch (const Error& error) {
        return StatusOf(error);
      }
    }
    return arrow::SliceBuffer(window_, std::exchange(position_, position_ + count) - window_start_, count);
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  void Fetch(std::int64_t count) {
    constexpr std::int64_t kLeastBytes = 128 << 10;
    const std::int64_t bytes = std::min(std::max(count, kLeastBytes), size_);
    const std::int64_t start = std::min(position_, size_ - bytes);
    window_ = arrow::Buffer::FromString(storage_.ReadRange(path_, start, bytes));
    window_start_ = start;
  }

  Storage& storage_;
  std::string path_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::int64_t window_start_ = 0;
  std::shared_ptr<arrow::Buffer> window_;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> Storage::Open(const std::string& path) {
  return std::make_shared<RemoteFile>(*this, path);
}

}  // namespace freshet::storage
