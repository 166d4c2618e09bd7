#pragma once

#include <arrow/util/io_util.h>

#include <optional>
#include <stop_token>
#include <thread>

#include "lake/task_folder.h"

namespace freshet::lake {

/// The right to write a task's tables. It is a local file lock, which ends the moment its holder dies. For a remote
/// lake it is also a file there, which lapses unless it is renewed. Where either fails, the commit log still fences the
/// older writer.
class Lease {
 public:
  /// Empty if another process holds it.
  static std::optional<Lease> TryAcquire(const TaskFolder& folder);
  /// The same, but it waits to see whether a holder on another machine is alive.
  static std::optional<Lease> Acquire(const TaskFolder& folder, const std::stop_token& stop);
  static bool IsHeld(const TaskFolder& folder);

  [[nodiscard]] const TaskFolder& folder() const { return folder_; }

 private:
  Lease(TaskFolder folder, arrow::internal::FileDescriptor file);

  TaskFolder folder_;
  arrow::internal::FileDescriptor file_;
  std::jthread renewer_;
};

}  // namespace freshet::lake
