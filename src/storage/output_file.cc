#include "storage/output_file.h"

#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "core/arrow_status.h"

namespace freshet::storage {

OutputFile::OutputFile(std::string path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "we")) {
  Check(StatusOf(file_ != nullptr));
}

arrow::Status OutputFile::StatusOf(bool succeeded) const {
  return succeeded ? arrow::Status::OK() : arrow::internal::IOErrorFromErrno(errno, "Cannot write ", path_);
}

arrow::Status OutputFile::Write(const void* data, std::int64_t size) {
  size_ += size;
  return StatusOf(size == 0 || std::fwrite(data, static_cast<std::size_t>(size), 1, file_.get()) == 1);
}

arrow::Status OutputFile::Flush() {
  ::sync_file_range(::fileno(file_.get()), 0, 0, SYNC_FILE_RANGE_WRITE);
  return arrow::Status::OK();
}

arrow::Status OutputFile::Close() { return StatusOf(closed() || std::fclose(file_.release()) == 0); }

void OutputFile::Overwrite(std::int64_t offset, std::string_view bytes) {
  Check(StatusOf(std::fflush(file_.get()) == 0 &&
                 ::pwrite(::fileno(file_.get()), bytes.data(), bytes.size(), offset) == std::ssize(bytes)));
}

void WriteFile(const std::string& path, std::string_view content) {
  OutputFile file(path);
  Check(file.Write(content));
  Check(file.Close());
}

}  // namespace freshet::storage
