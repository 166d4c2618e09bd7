#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/checkpoint.h"
#include "core/error.h"
#include "core/target.h"
#include "lake/files.h"

namespace freshet::lake {

/// Where a task keeps its own state in the lake, and how other commands reach it.
class TaskFolder {
 public:
  TaskFolder(Path lake, std::string task);

  [[nodiscard]] const Path& lake() const { return lake_; }
  [[nodiscard]] const std::string& task() const { return task_; }
  [[nodiscard]] const Path& path() const { return path_; }
  /// The same for a local lake. For a remote one it is a private folder below TMPDIR, which this creates.
  [[nodiscard]] Path LocalPath() const;

  /// Tries a write, and leaves nothing behind.
  [[nodiscard]] std::optional<Problem> CheckWritable() const;

  [[nodiscard]] TaskStatus ReadStatus() const;
  void WriteStatus(const TaskStatus& status) const;

  /// A request stands until the lease's holder has met it and removed its file.
  [[nodiscard]] Path RequestCompaction() const;
  [[nodiscard]] Path RequestResync(const std::vector<std::string>& tables) const;

  struct Requests {
    std::vector<Path> compactions;
    /// Their ids are names in path().
    std::vector<ResyncRequest> resyncs;
  };
  [[nodiscard]] Requests ReadRequests() const;

 private:
  Path lake_;
  std::string task_;
  Path path_;
};

}  // namespace freshet::lake
