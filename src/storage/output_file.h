#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <cstdio>
#include <memory>
#include <string>

namespace freshet::storage {

/// A new local file. Its errors name the path.
class OutputFile final : public arrow::io::OutputStream {
 public:
  explicit OutputFile(std::string path);

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override;
  /// Starts writing to the disk without waiting, so that a later Sync() has little left to do.
  arrow::Status Flush() override;
  arrow::Status Close() override;
  [[nodiscard]] bool closed() const override { return !file_; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return size_ - origin_; }

  /// Makes Tell() count from here, for a file that is embedded in this one.
  void SetOrigin() { origin_ = size_; }
  void Overwrite(std::int64_t offset, std::string_view bytes);

  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::ignore = std::fclose(file); }
  };

  [[nodiscard]] arrow::Status StatusOf(bool succeeded) const;

  std::string path_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::int64_t size_ = 0;
  std::int64_t origin_ = 0;
};

/// Neither atomic nor durable.
void WriteFile(const std::string& path, std::string_view content);

}  // namespace freshet::storage
