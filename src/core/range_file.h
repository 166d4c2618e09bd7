#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

namespace freshet {

/// A file of known size, for whatever can fetch a range of its bytes.
class RangeFile : public arrow::io::RandomAccessFile {
 public:
  explicit RangeFile(std::int64_t size) : size_(size) {}

  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) final {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(count));
    std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(out));
    return bytes->size();
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) final {
    count = std::min(count, size_ - position_);
    if (count <= 0) return arrow::Buffer::FromString("");
    return Fetch(std::exchange(position_, position_ + count), count);
  }
  arrow::Status Seek(std::int64_t position) final {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> GetSize() final { return size_; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const final { return position_; }
  arrow::Status Close() final { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const final { return false; }

 protected:
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// The range is within the file, and not empty.
  virtual arrow::Result<std::shared_ptr<arrow::Buffer>> Fetch(std::int64_t offset, std::int64_t count) = 0;

 private:
  std::int64_t size_;
  std::int64_t position_ = 0;
};

}  // namespace freshet
