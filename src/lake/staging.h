#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "lake/task_folder.h"

namespace freshet::lake {

struct Move {
  Path from;
  Path to;
};

/// How staged files become part of their tables.
struct Publication {
  /// Files that no reader looks at yet.
  std::vector<Move> hidden;
  /// Files that readers see, or that make others visible. They are moved last, and in order for each folder.
  std::vector<Move> revealing;

  void Append(Publication later);
};

/// One writer's folder for files that are not committed. Removing it revokes them.
/// Files are written on a local disk, and for a remote lake uploaded once they are whole.
class Staging {
 public:
  explicit Staging(const TaskFolder& task);
  /// A share of `whole`, which must outlive it, that frees only its own files.
  explicit Staging(Staging* whole) : path_(whole->path_), local_(whole->local_), whole_(whole) {}

  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  /// Frees the space, unless a commit record may list files that are still here.
  ~Staging();

  /// Local. Thread-safe.
  Path NewFile();
  Path NewFile(std::string_view content);
  /// A name that is in the lake's storage.
  [[nodiscard]] Path NewLakePath() { return path_ / NewFile().filename(); }

  /// Makes a file's content durable in the lake's storage, and returns where it is now. Thread-safe.
  Path Secure(const Path& file);
  /// Does now the slow part of a later Pin().
  void Upload(Publication& publication);

  /// Says that a share need not free the files that it has so far.
  void Disown();

  /// Makes the files durable, and keeps them for a successor until Unpin().
  void Pin(Publication& publication);
  void Unpin() { pinned_ = false; }

  [[nodiscard]] std::vector<Path> OtherWriters() const;

 private:
  Path Own(Path file);

  Path path_;
  Path local_;
  Staging* whole_ = this;
  std::atomic<std::uint64_t> count_ = 0;
  std::mutex mutex_;
  std::vector<Path> own_files_;
  bool pinned_ = false;
};

/// Durable. A replay skips the files that have been moved; otherwise a missing one is an error.
void Publish(const Publication& publication, bool is_replay);

}  // namespace freshet::lake
