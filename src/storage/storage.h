#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.h"

namespace freshet::storage {

struct Entry {
  std::string name;
  bool is_folder = false;
};

/// A disk, a bucket or a cluster. Paths start with a slash and, but for the root, do not end in one.
/// Thread-safe. A failure that may pass is kDisconnected, and any other kStorage; both name the path.
/// After kDisconnected the call may or may not have taken effect, and is safe to repeat.
class Storage {
 public:
  virtual ~Storage() = default;

  /// What precedes a path in its URL, such as `s3://bucket`. It holds no secret.
  [[nodiscard]] virtual std::string Origin() const = 0;
  /// Whether folders are more than the common start of file names, and so can be moved in one step.
  [[nodiscard]] virtual bool HasFolders() const = 0;

  /// Of a file or a folder.
  virtual bool Exists(const std::string& path) = 0;
  /// In any order. A missing folder is empty.
  virtual std::vector<Entry> List(const std::string& folder) = 0;
  /// When the file was written.
  virtual Timestamp ChangeTime(const std::string& path) = 0;

  virtual std::optional<std::string> Read(const std::string& path) = 0;
  virtual std::int64_t Size(const std::string& path) = 0;
  /// Exactly `count` bytes, which the file must have.
  virtual std::string ReadRange(const std::string& path, std::int64_t offset, std::int64_t count) = 0;
  /// Reads through the two above. The storage must outlive the file.
  virtual std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path);

  /// Atomic: readers see the old content or the new.
  virtual void Replace(const std::string& path, std::string_view content, bool durable) = 0;
  /// Atomic and durable. Returns false, changing nothing, if the file exists.
  virtual bool CreateIfAbsent(const std::string& path, std::string_view content) = 0;
  /// Durable, but need not be atomic. It overwrites, and streams rather than hold the file in memory.
  virtual void Upload(const std::filesystem::path& local, const std::string& path) = 0;

  /// Call it before writing or moving anything there. Durable.
  virtual void CreateFolders(const std::string& folder) = 0;
  /// The file appears whole, over any other, and `from` is gone on return. Returns false if there is no such file.
  virtual bool Move(const std::string& from, const std::string& to) = 0;
  /// If it exists.
  virtual void RemoveFile(const std::string& path) = 0;
  /// With all that it holds, if it exists.
  virtual void RemoveFolder(const std::string& folder) = 0;
  /// Makes a file's content, or a folder's entries, survive a power cut.
  virtual void Sync(const std::string& /*path*/) {}
};

}  // namespace freshet::storage
