#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "log/log_index.h"

namespace freshet::log {

/// Streams the updates among `changes` that have unsent cells, with those filled in from earlier changes or the log.
/// A cell that neither has is NULL, and `_original_values_` says so. That goes for the `unfilled` columns, which the
/// log lacks until the next copy. Returns whether the log had every row.
bool CompleteUpdates(const TableSchema& schema, const std::vector<ChangeBatch>& changes,
                     const std::set<std::string>& unfilled, LogIndex& index,
                     const std::function<std::vector<StoredFile>()>& list_files, const BatchSink& sink);

}  // namespace freshet::log
