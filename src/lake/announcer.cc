#include "lake/announcer.h"

#include <set>

namespace freshet::lake {

void Announcer::Declare(const TableFolder& folder, TableSchema shape, Registration registration) {
  if (!registry_) return;
  waiting_.erase(folder.name());
  const auto known = registered_.find(folder.name());
  if (known != registered_.end() && known->second == std::tie(registration.table, registration.view)) return;
  registration.find_partitions = std::bind_front(&TableFolder::FindPartitions, folder);
  waiting_.emplace(folder.name(), std::pair(std::move(shape), std::move(registration)));
}

void Announcer::RegisterCommitted(const std::function<const TableSchema*(const TableName&)>& shape_of) {
  std::erase_if(waiting_, [&](const auto& entry) {
    const auto& [shape, registration] = entry.second;
    const TableSchema* committed = shape_of(entry.first);
    if (committed == nullptr || !committed->Matches(shape)) return false;
    registered_[entry.first] = {registration.table, registration.view};
    registry_->Register(registration);
    return true;
  });
}

void Announcer::AddPartitions(const TableFolder& folder, const Publication& published) {
  if (!registered_.contains(folder.name()) || folder.layout().partitioning.empty()) return;
  std::set<std::string> partitions;
  for (const auto* moves : {&published.hidden, &published.revealing}) {
    for (const Move& move : *moves) {
      if (std::string parent = move.to.parent_path().RelativeTo(folder.path()); parent.contains('='))
        partitions.insert(std::move(parent));
    }
  }
  registry_->AddPartitions(folder.name(), partitions);
}

void Announcer::Unregister(const TableName& table) {
  waiting_.erase(table);
  registered_.erase(table);
  if (registry_) registry_->Unregister(table);
}

void Announcer::Flush() {
  if (registry_) registry_->Flush();
}

}  // namespace freshet::lake
