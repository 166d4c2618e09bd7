#include "metastore/metastore.h"

#include <atomic>
#include <mutex>

#include "core/parallel.h"
#include "metastore/client.h"
#include "metastore/describe.h"
#include "metastore/registrar.h"

namespace freshet::metastore {
namespace {

constexpr Duration kLookupTimeout = std::chrono::seconds(20);
constexpr Duration kRegistrationTimeout = std::chrono::seconds(60);
/// A metastore makes several queries of its own database for each table, one after another.
constexpr std::size_t kLookupConnections = 4;

}  // namespace

std::map<TableName, TableDefinition> FindTables(const MetastoreUrl& url, const std::vector<TableName>& names) {
  Client first(url, kLookupTimeout, {});
  if (names.empty()) first.Probe();
  const std::vector<NameBatch> batches = first.Batches({names.begin(), names.end()});

  std::map<TableName, TableDefinition> found;
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  const std::size_t connections = std::min(batches.size(), kLookupConnections);
  ParallelFor(connections, kLookupConnections, [&](std::size_t number) {
    std::optional<Client> another;
    Client& client = number == 0 ? first : another.emplace(url, kLookupTimeout, std::stop_token());
    for (std::size_t i = next++; i < batches.size(); i = next++) {
      const std::vector<Table> tables = client.Fetch(batches[i]);
      const std::scoped_lock lock(mutex);
      for (const Table& table : tables) found[table.name] = Describe(table);
    }
  });
  return found;
}

std::unique_ptr<Registry> OpenRegistry(MetastoreUrl url, std::string task, std::stop_token stop) {
  auto connect = [url = std::move(url)](std::stop_token ending) {
    return std::make_unique<Client>(url, kRegistrationTimeout, std::move(ending));
  };
  return std::make_unique<Registrar>(std::move(connect), std::move(task), std::move(stop));
}

}  // namespace freshet::metastore
