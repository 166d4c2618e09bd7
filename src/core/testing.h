#pragma once

#include <absl/strings/escaping.h>
#include <arrow/api.h>

#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/change_batch.h"
#include "core/declared_type.h"
#include "core/error.h"
#include "core/text_to_column.h"

/// What several unit tests share.
namespace freshet::testing {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "freshet-test-XXXXXX";
    path_ = ::mkdtemp(pattern.data());
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// The problem that `action` throws, if it does.
std::optional<Problem> ProblemOf(const auto& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error.problem();
  }
}

/// Spaces are left out.
inline std::string FromHex(std::string_view spaced) {
  std::string hex(spaced);
  std::erase(hex, ' ');
  std::string bytes;
  if (!absl::HexStringToBytes(hex, &bytes)) throw std::invalid_argument(hex);
  return bytes;
}

inline Column ColumnOf(std::string name, std::string_view declared_type) {
  Column column{.name = std::move(name), .type = nullptr};
  if (!SetDeclaredType(column, declared_type)) throw std::invalid_argument(std::string(declared_type));
  return column;
}

inline std::shared_ptr<arrow::Array> ArrayOf(const std::shared_ptr<arrow::DataType>& type,
                                             const std::vector<std::optional<std::string>>& texts) {
  ColumnBuilder column(type);
  for (const auto& text : texts) {
    if (!text) {
      column.AppendNull();
    } else if (!AppendFromText(column, *text)) {
      throw std::invalid_argument(*text);
    }
  }
  return column.Finish();
}

using Rows = std::multimap<std::int64_t, std::string>;

/// Rows of an `id` and a `body`.
inline TableSchema NotesSchema(bool keyed = true) {
  return {.columns = {{.name = "id", .type = arrow::int64()}, {.name = "body", .type = arrow::utf8()}},
          .key = keyed ? std::vector<std::size_t>{0} : std::vector<std::size_t>{}};
}

/// Gives a row its cells. With no `body`, that is not sent.
inline void AppendNote(BatchBuilder& rows, std::int64_t id, const std::optional<std::string>& body) {
  rows.column(0).Append(id);
  if (body) {
    rows.column(1).AppendBytes(*body);
  } else {
    rows.AppendUnsent(1);
  }
}

inline void CollectNotes(const arrow::RecordBatch& batch, Rows& rows) {
  const auto ids = std::static_pointer_cast<arrow::Int64Array>(batch.GetColumnByName("id"));
  const auto bodies = std::static_pointer_cast<arrow::StringArray>(batch.GetColumnByName("body"));
  for (std::int64_t row = 0; row < batch.num_rows(); ++row) rows.emplace(ids->Value(row), bodies->GetString(row));
}

/// Repeatable choices.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  /// From 0 to `count` - 1.
  std::int64_t Below(std::size_t count) { return static_cast<std::int64_t>(engine_() % count); }
  std::uint64_t Bits() { return engine_(); }

  std::string Text(std::string_view alphabet, std::size_t longest) {
    std::string text(Below(longest + 1), ' ');
    for (char& letter : text) letter = alphabet[Below(alphabet.size())];
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace freshet::testing
