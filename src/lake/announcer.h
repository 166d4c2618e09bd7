#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "core/registry.h"
#include "lake/staging.h"
#include "lake/table_folder.h"

namespace freshet::lake {

/// Tells a registry of tables and partitions once readers can find them. With no registry it does nothing.
class Announcer {
 public:
  explicit Announcer(std::unique_ptr<Registry> registry) : registry_(std::move(registry)) {}

  /// As Target::Declare.
  void Declare(const TableFolder& folder, TableSchema shape, Registration registration);
  /// Call after each commit. `shape_of` gives the committed shape of a table, or null.
  void RegisterCommitted(const std::function<const TableSchema*(const TableName&)>& shape_of);
  void AddPartitions(const TableFolder& folder, const Publication& published);
  void Unregister(const TableName& table);

  void Flush();
  /// Thread-safe.
  [[nodiscard]] std::string Trouble() const { return registry_ ? registry_->Trouble() : ""; }

 private:
  std::unique_ptr<Registry> registry_;
  std::map<TableName, std::pair<TableSchema, Registration>> waiting_;
  std::map<TableName, std::pair<TableDefinition, std::optional<ViewDefinition>>> registered_;
};

}  // namespace freshet::lake
