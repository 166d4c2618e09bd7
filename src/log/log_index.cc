#include "log/log_index.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <arrow/api.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "lake/parquet_reader.h"

namespace freshet::log {
namespace {

template <typename Array>
std::shared_ptr<Array> ColumnOf(const arrow::RecordBatch& rows, std::string_view name) {
  return std::static_pointer_cast<Array>(rows.GetColumnByName(std::string(name)));
}

/// The identity, the fields that order changes, and `others`.
std::shared_ptr<arrow::Schema> ScannedColumns(const TableSchema& schema, std::vector<std::string> others) {
  others.append_range(IdentitySchema(schema)->field_names());
  for (const std::string_view name : {kSequenceField, kAfterImageField}) others.emplace_back(name);
  arrow::FieldVector fields = schema.LogSchema()->fields();
  std::erase_if(fields, [&](const auto& field) { return !std::ranges::contains(others, field->name()); });
  return arrow::schema(std::move(fields));
}

/// Null if the user has removed it, as they may with old partitions.
std::unique_ptr<lake::ParquetReader> OpenIfKept(const StoredFile& file) {
  try {
    return std::make_unique<lake::ParquetReader>(lake::OpenFile(file.path));
  } catch (const Error&) {
    if (lake::Exists(file.path)) throw;
    return nullptr;
  }
}

}  // namespace

void LogIndex::Summarise(const std::vector<StoredFile>& files) {
  auto known = std::exchange(summaries_, {});
  for (const StoredFile& file : files) {
    if (summaries_.insert(known.extract(file.name)).inserted) continue;
    const auto reader = file.last_sequence ? nullptr : OpenIfKept(file);
    summaries_[file.name].last_sequence = reader ? reader->Greatest(kSequenceField) : file.last_sequence.value_or(0);
  }
}

void LogIndex::Scan(const TableSchema& schema, const StoredFile& file,
                    const std::function<void(std::string_view, const Place&)>& visit) {
  KeySpan span;
  const auto columns = ScannedColumns(schema, {});
  const auto reader = OpenIfKept(file);
  for (int part = 0; reader && part < reader->PartCount(); ++part) {
    std::int32_t place = 0;
    reader->Read(part, columns, [&](const Batch& rows) {
      const Keys keys = EncodeKeys(schema, *rows);
      const auto sequences = ColumnOf<arrow::Int64Array>(*rows, kSequenceField);
      const auto after_images = ColumnOf<arrow::StringArray>(*rows, kAfterImageField);
      span.Include(*keys, AllRows(*rows));
      for (std::int64_t row = 0; row < keys->length(); ++row) {
        visit(keys->GetView(row), {.sequence = sequences->Value(row),
                                   .is_after_image = after_images->GetView(row) == "Y",
                                   .file = &file,
                                   .part = part,
                                   .row = place++});
      }
    });
  }
  summaries_[file.name].span = std::move(span);
}

std::vector<LogIndex::Place> LogIndex::Locate(const TableSchema& schema, const std::vector<StoredFile>& files,
                                              const std::vector<std::string_view>& keys, bool only_after_images) {
  Summarise(files);
  std::vector<Place> places(keys.size());
  absl::flat_hash_map<std::string_view, Place*> by_key;
  for (const auto& [key, place] : std::views::zip(keys, places)) by_key[key] = &place;
  const auto key_of = [&](std::size_t index) { return keys[index]; };
  auto unsettled = std::views::iota(0UZ, keys.size()) | std::ranges::to<std::vector>();
  std::ranges::sort(unsettled, {}, key_of);

  std::vector<std::pair<std::int64_t, const StoredFile*>> newest_first;
  newest_first.reserve(files.size());
  for (const StoredFile& file : files) newest_first.emplace_back(summaries_[file.name].last_sequence, &file);
  std::ranges::sort(newest_first, std::greater());
  std::int64_t best_unsettled = -1;
  for (const auto& [last_sequence, file] : newest_first) {
    if (best_unsettled > last_sequence) {
      std::erase_if(unsettled, [&](std::size_t index) { return places[index].sequence > last_sequence; });
      best_unsettled = last_sequence;
      if (std::ranges::all_of(unsettled, [&](std::size_t index) { return places[index].file == nullptr; }))
        best_unsettled = -1;
    }
    if (unsettled.empty()) break;
    const auto& span = summaries_[file->name].span;
    if (span && span->Select(unsettled, key_of).empty()) continue;
    Scan(schema, *file, [&](std::string_view key, const Place& place) {
      const auto wanted = by_key.find(key);
      if (wanted == by_key.end() || (only_after_images && !place.is_after_image)) return;
      Place& best = *wanted->second;
      if (std::pair(place.sequence, place.is_after_image) > std::pair(best.sequence, best.is_after_image)) best = place;
      best_unsettled = std::max(best_unsettled, best.sequence);
    });
  }
  return places;
}

void LogIndex::ReadAt(const std::vector<Place>& places, const std::shared_ptr<arrow::Schema>& columns,
                      const MatchSink& sink) {
  std::map<const StoredFile*, std::map<int, std::vector<Match>>> by_file;
  for (const auto& [index, place] : std::views::enumerate(places)) {
    if (place.is_after_image) by_file[place.file][place.part].emplace_back(index, place.row);
  }
  for (auto& [file, parts] : by_file) {
    lake::ParquetReader reader(lake::OpenFile(file->path));
    for (auto& [part, matches] : parts) {
      std::ranges::sort(matches, {}, &Match::second);
      auto next = matches.begin();
      std::int32_t first = 0;
      reader.Read(part, columns, [&](const Batch& rows) {
        const std::int32_t end = first + static_cast<std::int32_t>(rows->num_rows());
        std::vector<Match> here;
        for (; next != matches.end() && next->second < end; ++next)
          here.emplace_back(next->first, next->second - first);
        first = end;
        if (!here.empty()) sink(rows, here);
      });
    }
  }
}

void LogIndex::ReadLastImages(const TableSchema& schema, const std::vector<StoredFile>& files,
                              const std::vector<std::string_view>& keys, const std::shared_ptr<arrow::Schema>& columns,
                              const MatchSink& sink) {
  ReadAt(Locate(schema, files, keys, /*only_after_images=*/true), columns, sink);
}

void LogIndex::FindCurrent(const TableSchema& schema, const std::vector<StoredFile>& files, const std::string& shard,
                           const std::vector<std::string>& columns, const TargetTable::Filter& filter,
                           const BatchSink& sink) {
  std::vector<std::string> names = columns;
  names.emplace_back(kOperationField);
  const auto scanned = ScannedColumns(schema, std::move(names));
  absl::flat_hash_set<std::string> ever_picked;
  std::int64_t last_truncate = -1;
  for (const StoredFile& file : files) {
    const auto reader = OpenIfKept(file);
    for (int part = 0; reader && part < reader->PartCount(); ++part) {
      reader->Read(part, scanned, [&](const Batch& rows) {
        const auto shards = ColumnOf<arrow::StringArray>(*rows, kSourceTableField);
        const auto is_own = [&](std::int64_t row) { return shard.empty() || shards->GetView(row) == shard; };
        const auto operations = ColumnOf<arrow::StringArray>(*rows, kOperationField);
        for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
          if (operations->GetView(row) == "T" && is_own(row))
            last_truncate = std::max(last_truncate, ColumnOf<arrow::Int64Array>(*rows, kSequenceField)->Value(row));
        }
        RowIndexes picked = filter(*rows);
        std::erase_if(picked, std::not_fn(is_own));
        const Keys keys = EncodeKeys(schema, *TakeRows(rows, picked));
        for (std::int64_t row = 0; row < keys->length(); ++row) ever_picked.emplace(keys->GetView(row));
      });
    }
  }

  auto places = Locate(schema, files, {ever_picked.begin(), ever_picked.end()}, schema.key.empty());
  for (Place& place : places) place.is_after_image &= place.sequence > last_truncate;
  ReadAt(places, schema.RowSchema(), [&](const Batch& rows, const std::vector<Match>& matches) {
    const Batch current = TakeRows(rows, matches | std::views::values | std::ranges::to<RowIndexes>());
    if (const RowIndexes picked = filter(*current); !picked.empty()) sink(TakeRows(current, picked));
  });
}

}  // namespace freshet::log
