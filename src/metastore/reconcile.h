#pragma once

#include <memory>
#include <set>
#include <string>

#include "core/registry.h"
#include "metastore/catalog.h"

namespace freshet::metastore {

/// What is left to do for one table.
struct Job {
  TableName table{};
  /// Null if the table is to have no names.
  std::shared_ptr<const Registration> registration{};
  /// The names that the task has registered for it go first.
  bool starts_afresh = false;
  /// The lake may have partitions that are neither registered nor in `partitions`.
  bool needs_search = false;
  std::set<std::string> partitions{};

  /// The names that it concerns.
  [[nodiscard]] std::set<TableName> Names() const;
};

/// Makes the metastore agree with the job. `present` has at least those of the job's names that exist, and is kept up
/// to date. What gets done is taken off the job, so that it is not done again when another part fails.
void Reconcile(Catalog& catalog, const std::string& task, Tables& present, Job& job);

}  // namespace freshet::metastore
