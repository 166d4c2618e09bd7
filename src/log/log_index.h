#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/key_encoding.h"
#include "core/net_changes.h"
#include "core/target.h"
#include "lake/files.h"

/// Tables that have a row for each change, whatever their format.
namespace freshet::log {

/// A Parquet file of a change log.
struct StoredFile {
  /// Never given to other content.
  std::string name;
  lake::Path path;
  /// Its highest `_sequence_id_`, if that is known without reading it.
  std::optional<std::int64_t> last_sequence{};
};

/// Finds keys' latest rows in a change log. It reads the newest files first, and remembers which keys each file spans.
class LogIndex {
 public:
  /// Gives the index of a key, and a row that lasts only for the call.
  using Match = std::pair<std::size_t, std::int32_t>;
  using MatchSink = std::function<void(const Batch&, const std::vector<Match>&)>;

  /// Streams `columns` of the latest after-image of each of `keys` that has one. The keys are distinct.
  void ReadLastImages(const TableSchema& schema, const std::vector<StoredFile>& files,
                      const std::vector<std::string_view>& keys, const std::shared_ptr<arrow::Schema>& columns,
                      const MatchSink& sink);

  /// As TargetTable::Find. `shard` is empty unless the table is merged. With no key it finds removed rows too.
  void FindCurrent(const TableSchema& schema, const std::vector<StoredFile>& files, const std::string& shard,
                   const std::vector<std::string>& columns, const TargetTable::Filter& filter, const BatchSink& sink);

  /// Call when the key changes.
  void Forget() { summaries_.clear(); }

 private:
  struct Summary {
    std::int64_t last_sequence = 0;
    /// Known once the file has been scanned.
    std::optional<KeySpan> span{};
  };

  struct Place {
    std::int64_t sequence = -1;
    bool is_after_image = false;
    const StoredFile* file = nullptr;
    int part = 0;
    std::int32_t row = 0;
  };

  void Summarise(const std::vector<StoredFile>& files);
  std::vector<Place> Locate(const TableSchema& schema, const std::vector<StoredFile>& files,
                            const std::vector<std::string_view>& keys, bool only_after_images);
  void Scan(const TableSchema& schema, const StoredFile& file,
            const std::function<void(std::string_view, const Place&)>& visit);
  static void ReadAt(const std::vector<Place>& places, const std::shared_ptr<arrow::Schema>& columns,
                     const MatchSink& sink);

  std::map<std::string, Summary> summaries_;
};

}  // namespace freshet::log
