#include "lake/parquet_reader.h"

#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "core/arrow_status.h"
#include "core/memory_budget.h"

namespace freshet::lake {
namespace {

void AddLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) AddLeaves(child, leaves);
}

class Section final : public arrow::io::RandomAccessFile {
 public:
  Section(std::shared_ptr<arrow::io::RandomAccessFile> file, std::int64_t offset, std::int64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  using RandomAccessFile::ReadAt;
  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(count));
    std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(out));
    return bytes->size();
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    count = std::max<std::int64_t>(0, std::min(count, size_ - position_));
    return file_->ReadAt(offset_ + std::exchange(position_, position_ + count), count);
  }
  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return file_->closed(); }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::int64_t offset_;
  std::int64_t size_;
  std::int64_t position_ = 0;
};

}  // namespace

ParquetReader::ParquetReader(std::shared_ptr<arrow::io::RandomAccessFile> file) {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  Check(builder.Open(std::move(file)));
  reader_ = Unwrap(builder.properties(properties)->Build());
}

ParquetReader::~ParquetReader() = default;

std::shared_ptr<arrow::Schema> ParquetReader::Schema() const {
  std::shared_ptr<arrow::Schema> schema;
  Check(reader_->GetSchema(&schema));
  return schema;
}

std::int64_t ParquetReader::Greatest(std::string_view column) const {
  const auto metadata = reader_->parquet_reader()->metadata();
  const int index = metadata->schema()->ColumnIndex(std::string(column));
  std::int64_t greatest = INT64_MIN;
  for (int part = 0; part < PartCount(); ++part) {
    const auto bounds = index < 0 ? nullptr
                                  : std::dynamic_pointer_cast<parquet::Int64Statistics>(
                                        metadata->RowGroup(part)->ColumnChunk(index)->statistics());
    greatest = std::max(greatest, bounds && bounds->HasMinMax() ? bounds->max() : INT64_MAX);
  }
  return greatest;
}

int ParquetReader::PartCount() const { return reader_->num_row_groups(); }

void ParquetReader::Read(int part, const std::shared_ptr<arrow::Schema>& schema, const BatchSink& sink) {
  constexpr auto kBatchBytes = static_cast<std::int64_t>(2 * kMiB);
  std::vector<int> leaves;
  for (const auto& field : reader_->manifest().schema_fields) {
    if (schema->GetFieldIndex(field.field->name()) >= 0) AddLeaves(field, leaves);
  }
  const auto group = reader_->parquet_reader()->metadata()->RowGroup(part);
  reader_->set_batch_size(1 + (group->num_rows() / (1 + (group->total_byte_size() / kBatchBytes))));
  const auto batches = Unwrap(reader_->GetRecordBatchReader({part}, leaves));
  while (const Batch batch = Unwrap(batches->Next())) sink(Conform(batch, schema));
}

std::shared_ptr<arrow::io::RandomAccessFile> SectionOf(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                       std::int64_t offset, std::int64_t size) {
  return std::make_shared<Section>(std::move(file), offset, size);
}

}  // namespace freshet::lake
