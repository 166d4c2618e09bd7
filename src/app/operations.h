#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "core/checkpoint.h"
#include "core/source.h"
#include "task/report.h"
#include "task/task.h"

/// What users can ask of Freshet, one function each. They return data and log progress; they print nothing.
namespace freshet::app {

struct InitRequest {
  std::string name;
  std::string source_url;
  std::string target_path;
  std::filesystem::path file;
};

/// Writes a starter task file, never over an existing one. Returns whether it left a password out.
bool InitTask(const InitRequest& request);

/// Every prerequisite of the source, the tables and the target. Changes nothing.
std::vector<Finding> CheckTask(const Task& task, const std::stop_token& stop);

/// Changes nothing.
PlanReport PlanTask(const Task& task, const PlanFilter& filter, const std::stop_token& stop);

void RunTask(const Task& task, bool until_caught_up, const std::stop_token& stop);

/// From the lake alone. With `only`, just the tables that have those source or target names.
TaskStatus ReadTaskStatus(const Task& task, const std::vector<std::string>& only);

/// Copies the tables again and swaps them in: through the running task, or else by running it until it has caught up.
void ResyncTables(const Task& task, const std::vector<std::string>& tables, const std::stop_token& stop);

/// Folds all logs into base files, through the running task if there is one.
void CompactTask(const Task& task, const std::stop_token& stop);

/// Releases what the task created in the source, and says what that was. The lake stays.
std::vector<std::string> DropTask(const Task& task, bool force, const std::stop_token& stop);

/// A local path, or a URL.
std::string TablePath(const Task& task, const TableName& target, const TableLayout& layout);

}  // namespace freshet::app
