#include "metastore/reconcile.h"

#include <algorithm>
#include <format>
#include <optional>

#include "core/error.h"
#include "metastore/declare.h"
#include "metastore/describe.h"

namespace freshet::metastore {
namespace {

[[noreturn]] void ThrowTaken(const TableName& name, const std::string& reason) {
  throw Error({.kind = ErrorKind::kConflict,
               .cause = std::format("The metastore's {} {}, so it is left as it is.", name.Qualified(), reason),
               .remedy = "Drop or rename it, or give the table another `target` in the task file."});
}

class Reconciler {
 public:
  Reconciler(Catalog& catalog, const std::string& task, Tables& present, Job& job)
      : catalog_(catalog), task_(task), present_(present), job_(job) {}

  void Run() {
    if (job_.starts_afresh) DropAllBut({});
    job_.starts_afresh = false;
    if (!job_.registration) return;

    const std::vector<Table> wanted = Declare(*job_.registration, task_);
    DropAllBut(wanted);
    std::vector<TableName> partitioned;
    for (const Table& table : wanted) {
      try {
        Define(table);
        if (!table.partition_columns.empty()) partitioned.push_back(table.name);
      } catch (const Error& error) {
        // The table is of use without its other names, but they would mislead without it.
        if (table.name == job_.table || error.kind() == ErrorKind::kDisconnected) throw;
        if (!problem_) problem_ = error.problem();
      }
    }
    AddPartitions(partitioned);
    if (problem_) throw Error(*problem_);
  }

 private:
  [[nodiscard]] bool IsOurs(const Table& table) const {
    return table.Parameter(kTaskMark) == task_ && table.Parameter(kTableMark) == job_.table.table;
  }

  void Drop(const TableName& name) {
    catalog_.Drop(name);
    present_.erase(name);
  }

  void DropAllBut(const std::vector<Table>& kept) {
    for (const TableName& name : job_.Names()) {
      const auto found = present_.find(name);
      if (found != present_.end() && IsOurs(found->second) && !std::ranges::contains(kept, name, &Table::name))
        Drop(name);
    }
  }

  void Define(const Table& wanted) {
    if (const auto found = present_.find(wanted.name); found != present_.end()) {
      const Table& present = found->second;
      if (!IsOurs(wanted)) {
        CheckExisting(present, wanted);
        return Change(present, Extended(present, job_.registration->table.columns));
      }
      if (!IsOurs(present)) ThrowTaken(wanted.name, Origin(present));
      if (CanBecome(present, wanted)) return Change(present, Updated(present, wanted));
      Drop(wanted.name);
    }
    job_.needs_search |= !wanted.partition_columns.empty();
    catalog_.Create(wanted);
    Reread(wanted);
  }

  static std::string Origin(const Table& table) {
    const std::string task = table.Parameter(kTaskMark);
    if (task.empty()) return "was not registered by this task";
    return std::format("was registered by task {} for its table {}", task, table.Parameter(kTableMark));
  }

  void CheckExisting(const Table& present, const Table& wanted) const {
    if (!present.Parameter(kTaskMark).empty() && !IsOurs(present)) ThrowTaken(present.name, Origin(present));
    const TableDefinition has = Describe(present);
    if (!has.refusal.empty() && !IsOurs(present)) ThrowTaken(present.name, has.refusal);
    if (!std::ranges::equal(has.partition_columns, wanted.partition_columns, {}, &DeclaredColumn::name,
                            &DeclaredColumn::name)) {
      ThrowTaken(present.name, "has other partition columns than the task's");
    }
    if (present.name == job_.table || IsSameLocation(has.location, wanted.location)) return;
    if (!IsSameLocation(has.location, Describe(present_.at(job_.table)).location)) {
      ThrowTaken(present.name, "is located at " + has.location);
    }
  }

  void Change(const Table& before, const Table& after) {
    if (after == before) return;
    const auto differs =
        std::ranges::mismatch(before.columns, after.columns, {}, &DeclaredColumn::type, &DeclaredColumn::type);
    if (after.type == kVirtualView || differs.in1 == before.columns.end() || differs.in2 == after.columns.end()) {
      catalog_.Alter(after);
    } else {
      catalog_.Reshape(before, after);
    }
    // Partitions may have passed this name by while it could not be altered.
    job_.needs_search |= !after.partition_columns.empty();
    Reread(after);
  }

  /// A partition's record is made from its table's, as the metastore has it.
  void Reread(const Table& table) {
    present_[table.name] = table.partition_columns.empty() ? table : catalog_.Get({table.name}).at(table.name);
  }

  void AddPartitions(const std::vector<TableName>& names) {
    const Registration& registration = *job_.registration;
    std::set<std::string> misplaced;
    if (registration.is_existing && !names.empty()) misplaced = Misplaced(registration.table.location);
    for (const TableName& name : names) Give(name, job_.partitions);
    job_.partitions = std::move(misplaced);
    if (job_.needs_search && registration.find_partitions && !names.empty()) AddFoundPartitions(names);
    job_.needs_search = false;
  }

  void Give(const TableName& name, const std::set<std::string>& partitions) {
    const Table& table = present_.at(name);
    if (IsOurs(table)) Change(table, ReadiedFor(table, partitions));
    catalog_.AddPartitions(table, job_.registration->table.location, partitions);
  }

  void AddFoundPartitions(const std::vector<TableName>& names) {
    std::map<TableName, std::set<std::string>> registered;
    for (const TableName& name : names) registered[name] = catalog_.Partitions(name);
    std::set<std::string> everywhere = registered.begin()->second;
    for (const auto& [name, has] : registered) {
      std::erase_if(everywhere, [&](const std::string& partition) { return !has.contains(partition); });
    }
    const std::set<std::string> found = FindInLake(everywhere);
    for (const auto& [name, has] : registered) {
      std::set<std::string> missing;
      std::ranges::set_difference(found, has, std::inserter(missing, missing.end()));
      Give(name, missing);
    }
  }

  std::set<std::string> FindInLake(const std::set<std::string>& registered) const {
    try {
      return job_.registration->find_partitions(registered);
    } catch (const Error& error) {
      // An outage of the lake must not pass for one of the metastore.
      throw Error({.kind = ErrorKind::kStorage, .cause = error.problem().cause, .remedy = error.problem().remedy});
    }
  }

  /// The job's partitions that someone has registered at other folders, where readers miss our files.
  std::set<std::string> Misplaced(const std::string& root) {
    const std::string declared_root = Describe(present_.at(job_.table)).location;
    std::set<std::string> misplaced;
    for (const std::string& partition : job_.partitions) {
      const std::string location = catalog_.LocationOf(job_.table, partition);
      const std::string ours = std::format("{}/{}", root, partition);
      if (location.empty() || IsSameLocation(location, ours)) continue;
      if (IsSameLocation(location, std::format("{}/{}", declared_root, partition))) continue;
      misplaced.insert(partition);
      problem_ = {
          .kind = ErrorKind::kConflict,
          .cause = std::format("Its partition {} is located at {}, so readers miss the rows in {}.", partition,
                               location, ours),
          .remedy = "Move the partition's files to the latter, and run ALTER TABLE ... PARTITION ... SET LOCATION."};
    }
    return misplaced;
  }

  Catalog& catalog_;
  const std::string& task_;
  Tables& present_;
  Job& job_;
  std::optional<Problem> problem_;
};

}  // namespace

std::set<TableName> Job::Names() const {
  std::set<TableName> names = PossibleNames(table);
  if (registration && registration->view) names.insert(registration->view->name);
  return names;
}

void Reconcile(Catalog& catalog, const std::string& task, Tables& present, Job& job) {
  Reconciler(catalog, task, present, job).Run();
}

}  // namespace freshet::metastore
