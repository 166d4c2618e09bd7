#include "hudi/group_file.h"

#include <arrow/api.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "core/arrow_status.h"
#include "core/column_builder.h"
#include "core/key_encoding.h"
#include "hudi/meta_columns.h"

namespace freshet::hudi {
namespace {

/// As a dictionary, which Parquet writes without looking at each row's text.
std::shared_ptr<arrow::Array> ConstantText(const std::string& text, const std::shared_ptr<arrow::Array>& zeros) {
  return std::make_shared<arrow::DictionaryArray>(arrow::dictionary(zeros->type(), arrow::utf8()), zeros,
                                                  Unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(text), 1)));
}

}  // namespace

GroupFile::GroupFile(const WriteContext& context, const FileGroup& group, Instant instant)
    : context_(context),
      instant_(std::move(instant)),
      is_base_(!group.HasBase()),
      partition_(group.section.partition),
      file_name_(is_base_ ? BaseFileName(group.id, instant_) : group.id),
      staged_{.path = context.staging.NewFile(), .size = {}},
      seqno_prefix_(std::format("{}_{}_", instant_, staged_.path.filename())),
      file_(std::make_shared<storage::OutputFile>(staged_.path.native())) {}

std::shared_ptr<arrow::StringArray> GroupFile::NextSeqnos(std::int64_t count) const {
  constexpr std::size_t kUsualDigits = 8;
  ColumnBuilder seqnos(arrow::utf8());
  ByteBuffer& out = seqnos.bytes();
  out.Reserve(static_cast<std::size_t>(count) * (seqno_prefix_.size() + kUsualDigits));
  for (std::int64_t row = staged_.size.rows; row < staged_.size.rows + count; ++row) {
    out.append(seqno_prefix_);
    out.AppendDigits(row);
    seqnos.EndBytes();
  }
  return std::static_pointer_cast<arrow::StringArray>(seqnos.Finish());
}

std::shared_ptr<arrow::StringArray> GroupFile::NewRecordKeys(const arrow::RecordBatch& rows,
                                                             std::shared_ptr<arrow::StringArray> seqnos) const {
  const TableSchema& schema = context_.schema;
  if (context_.layout.is_log) return seqnos;
  return schema.key.empty() ? MultisetRecordKeys(*EncodeKeys(schema, rows), *seqnos) : RecordKeys(schema, rows);
}

Batch GroupFile::WithMeta(const Batch& rows) {
  const auto zeros = Unwrap(arrow::MakeArrayFromScalar(arrow::Int32Scalar(0), rows->num_rows()));
  arrow::ArrayVector columns = rows->columns();
  if (rows->column_name(0) != kCommitTimeField) {
    const auto seqnos = NextSeqnos(rows->num_rows());
    columns.insert(columns.begin(), {ConstantText(instant_, zeros), seqnos, NewRecordKeys(*rows, seqnos)});
  }
  columns.insert(columns.begin() + kRowMetaFields, {ConstantText(partition_, zeros), ConstantText(file_name_, zeros)});
  if (!partition_.empty()) {
    for (const auto& value : PartitionValues(partition_))
      columns.push_back(value ? ConstantText(*value, zeros)
                              : Unwrap(arrow::MakeArrayOfNull(arrow::utf8(), rows->num_rows())));
  }

  arrow::FieldVector fields = context_.file_schema->fields();
  for (auto [field, column] : std::views::zip(fields, columns)) {
    if (column->type_id() == arrow::Type::DICTIONARY) field = field->WithType(column->type());
  }
  staged_.size.rows += rows->num_rows();
  staged_.size.key_bytes += static_cast<const arrow::StringArray&>(*columns[kRowMetaFields - 1]).total_values_length();
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows->num_rows(), std::move(columns));
}

void GroupFile::Start(const arrow::RecordBatch& sample) {
  if (!is_base_) frame_.emplace(*file_, instant_, context_.file_avro_schema);
  parquet_.emplace(file_, sample, context_.schema.KeyNames(), lake::ParquetWriter::Timestamps::kMicros);
}

void GroupFile::WriteRowGroup(const Batches& rows, bool may_spread) {
  Batches stamped;
  for (const Batch& batch : rows) stamped.push_back(WithMeta(batch));
  if (!parquet_) Start(**std::ranges::max_element(stamped, {}, &arrow::RecordBatch::num_rows));
  parquet_->WriteRowGroup(stamped, may_spread);
}

StagedFile GroupFile::Finish(const std::vector<std::string>& deleted_keys) {
  if (is_base_ && !parquet_) Start(*WithMeta(Unwrap(arrow::RecordBatch::MakeEmpty(context_.stored_schema))));
  if (parquet_) parquet_->Finish();
  if (frame_) frame_->Finish();
  if (!deleted_keys.empty()) WriteDeleteBlock(*file_, instant_, context_.file_avro_schema, partition_, deleted_keys);
  Check(file_->Close());
  for (const std::string& key : deleted_keys) staged_.size.key_bytes += std::ssize(key);
  staged_.deletes = std::ssize(deleted_keys);
  staged_.size = staged_.size + FileSize{.rows = staged_.deletes, .bytes = file_->size()};
  return staged_;
}

}  // namespace freshet::hudi
