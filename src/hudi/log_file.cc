#include "hudi/log_file.h"

#include <arrow/api.h>
#include <arrow/io/interfaces.h>

#include <format>
#include <map>

#include "core/arrow_status.h"
#include "hudi/avro_codec.h"

namespace freshet::hudi {
namespace {

constexpr std::string_view kMagic = "#HUDI#";
constexpr std::int32_t kFormatVersion = 1;
constexpr std::int32_t kContentVersion = 3;
constexpr std::int64_t kPrefixBytes = 14;  // The magic and the block's length.
constexpr std::int64_t kSuffixBytes = 12;  // An empty footer and the length again.

enum BlockType : std::uint8_t { kCommand = 0, kDelete = 1, kAvro = 3, kParquet = 5 };
enum HeaderKey : std::uint8_t { kInstant = 0, kTargetInstant = 1, kSchema = 2 };

std::string BigEndian(std::integral auto value) {
  std::string bytes;
  AppendBigEndian(bytes, value);
  return bytes;
}

/// Leaves both lengths to EndBlock.
void BeginBlock(storage::OutputFile& file, BlockType type, const Instant& instant, std::string_view avro_schema) {
  std::string head(kMagic);
  AppendBigEndian<std::int64_t>(head, 0);
  AppendBigEndian(head, kFormatVersion);
  AppendBigEndian<std::int32_t>(head, type);
  AppendBigEndian<std::int32_t>(head, 2);
  for (const auto& [key, value] : {std::pair<HeaderKey, std::string_view>{kInstant, instant}, {kSchema, avro_schema}}) {
    AppendBigEndian<std::int32_t>(head, key);
    AppendBigEndian(head, static_cast<std::int32_t>(value.size()));
    head.append(value);
  }
  AppendBigEndian<std::int64_t>(head, 0);
  Check(file.Write(head));
}

void EndBlock(storage::OutputFile& file, std::int64_t start, std::int64_t content_start) {
  const std::int64_t content_bytes = file.size() - content_start;
  const std::int64_t block_bytes = file.size() + kSuffixBytes - start;
  Check(file.Write(BigEndian(std::int32_t{0}) + BigEndian(block_bytes - 8)));
  file.Overwrite(start + std::ssize(kMagic), BigEndian(block_bytes - kPrefixBytes));
  file.Overwrite(content_start - 8, BigEndian(content_bytes));
}

class AvroBlock final : public lake::RowParts {
 public:
  AvroBlock(std::shared_ptr<arrow::io::RandomAccessFile> content, const std::string& schema)
      : content_(std::move(content)), record_(ParseAvroSchema(schema)) {}

  [[nodiscard]] int PartCount() const override { return 1; }

  void Read(int /*part*/, const std::shared_ptr<arrow::Schema>& schema, const BatchSink& sink) override {
    const auto bytes = Unwrap(content_->ReadAt(0, Unwrap(content_->GetSize())));
    ByteReader in{std::string_view(*bytes)};
    in.Read<std::int32_t>();  // The version: all but the first, which Hudi no longer writes, are alike.
    std::vector<std::string_view> records;
    for (auto count = in.Read<std::uint32_t>(); count > 0; --count)
      records.push_back(in.Take(in.Read<std::uint32_t>()));
    sink(Conform(DecodeAvroRecords(record_, records), schema));
  }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> content_;
  AvroType record_;
};

/// The union of HoodieDeleteRecord.orderingVal: null, boolean, int, long, float, double, bytes, string, date,
/// decimal, time and timestamp.
void SkipOrderingValue(ByteReader& in) {
  switch (ReadAvroLong(in)) {
    case 0:
      return;
    case 4:
      in.Take(sizeof(float));
      return;
    case 5:
      in.Take(sizeof(double));
      return;
    case 6:
    case 7:
    case 9:
      ReadAvroString(in);
      return;
    default:
      ReadAvroLong(in);
  }
}

std::vector<std::string> ParseDeletes(std::string_view content) {
  ByteReader in(content);
  if (in.Read<std::int32_t>() != kContentVersion) ThrowDamaged("Its deletes are in a format from before Hudi 0.14.");
  in.Read<std::int32_t>();
  const auto nullable_text = [&] { return ReadAvroLong(in) == 0 ? std::string_view() : ReadAvroString(in); };
  std::vector<std::string> keys;
  while (std::int64_t count = ReadAvroBlockCount(in)) {
    for (; count > 0; --count) {
      keys.emplace_back(nullable_text());
      nullable_text();  // The partition.
      SkipOrderingValue(in);
    }
  }
  return keys;
}

class LogReader {
 public:
  explicit LogReader(const lake::Path& path) : file_(lake::OpenFile(path)), size_(Unwrap(file_->GetSize())) {}

  [[nodiscard]] bool AtEnd() const { return position_ == size_; }

  LogBlock ReadBlock() {
    const std::int64_t start = position_;
    if (Take(std::ssize(kMagic)) != kMagic) ThrowDamaged("A block does not start with #HUDI#.");
    const auto length = Read<std::int64_t>();
    if (Read<std::int32_t>() != kFormatVersion) ThrowDamaged("A block has an unknown format version.");
    const auto type = Read<std::int32_t>();
    auto header = ReadEntries();
    const auto content_bytes = Read<std::int64_t>();
    const auto content = lake::SectionOf(file_, Skip(content_bytes), content_bytes);
    ReadEntries();
    const auto length_again = Read<std::int64_t>();
    if (length != position_ - start - kPrefixBytes || length_again != position_ - start - 8) {
      ThrowDamaged("A block's lengths disagree.");
    }

    LogBlock block{.instant = header[kInstant]};
    switch (type) {
      case kCommand:
        block.rolls_back = header[kTargetInstant];
        break;
      case kDelete:
        block.deleted_keys = ParseDeletes(std::string_view(*Unwrap(content->ReadAt(0, content_bytes))));
        break;
      case kAvro:
        block.rows = std::make_unique<AvroBlock>(content, header[kSchema]);
        break;
      case kParquet:
        block.rows = std::make_unique<lake::ParquetReader>(content);
        break;
      default:
        ThrowDamaged(std::format("Blocks of type {} are not supported.", type));
    }
    return block;
  }

 private:
  /// Returns where the skipped bytes start.
  std::int64_t Skip(std::int64_t count) {
    if (count < 0 || count > size_ - position_) ThrowDamaged("A block is cut short.");
    return std::exchange(position_, position_ + count);
  }

  std::string Take(std::int64_t count) { return Unwrap(file_->ReadAt(Skip(count), count))->ToString(); }

  template <typename T>
  T Read() {
    return ByteReader(Take(sizeof(T))).Read<T>();
  }

  std::map<std::int32_t, std::string> ReadEntries() {
    std::map<std::int32_t, std::string> entries;
    for (auto count = Read<std::int32_t>(); count > 0; --count) {
      const auto key = Read<std::int32_t>();
      entries[key] = Take(Read<std::int32_t>());
    }
    return entries;
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::int64_t size_;
  std::int64_t position_ = 0;
};

}  // namespace

std::vector<LogBlock> ReadLogFile(const lake::Path& path) {
  try {
    std::vector<LogBlock> blocks;
    for (LogReader reader(path); !reader.AtEnd();) blocks.push_back(reader.ReadBlock());
    return blocks;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDamaged) throw;
    ThrowDamaged(std::format("The log file {} cannot be read. {}", path.string(), error.what()));
  }
}

ParquetBlockFrame::ParquetBlockFrame(storage::OutputFile& file, const Instant& instant, std::string_view avro_schema)
    : file_(file), start_(file.size()) {
  BeginBlock(file_, kParquet, instant, avro_schema);
  content_start_ = file_.size();
  file_.SetOrigin();
}

void ParquetBlockFrame::Finish() { EndBlock(file_, start_, content_start_); }

void WriteDeleteBlock(storage::OutputFile& file, const Instant& instant, std::string_view avro_schema,
                      const std::string& partition, std::span<const std::string> record_keys) {
  std::string list;
  AppendAvroLong(list, std::ssize(record_keys));
  for (const std::string& key : record_keys) {
    AppendAvroLong(list, 1);
    AppendAvroString(list, key);
    AppendAvroLong(list, 1);
    AppendAvroString(list, partition);
    // An ordering value of zero deletes whatever came before. This branch is the one that all readers agree on.
    AppendAvroLong(list, 2);
    AppendAvroLong(list, 0);
  }
  AppendAvroLong(list, 0);

  const std::int64_t start = file.size();
  BeginBlock(file, kDelete, instant, avro_schema);
  const std::int64_t content_start = file.size();
  Check(file.Write(BigEndian(kContentVersion) + BigEndian(static_cast<std::int32_t>(list.size())) + list));
  EndBlock(file, start, content_start);
}

}  // namespace freshet::hudi
