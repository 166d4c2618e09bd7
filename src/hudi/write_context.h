#pragma once

#include <memory>
#include <string>

#include "core/schema.h"
#include "lake/table_writer.h"

namespace freshet::hudi {

/// What every write to a table in one shape needs.
struct WriteContext {
  WriteContext(lake::WriterOptions writer_options, lake::Staging& writer_staging, const lake::TableLocation& location,
               TableSchema shape);

  lake::WriterOptions options;
  lake::Staging& staging;
  TableLayout layout;
  TableSchema schema;
  /// The columns that a rewrite carries over.
  std::shared_ptr<arrow::Schema> stored_schema;
  /// Those, with all the meta columns and the partition columns.
  std::shared_ptr<arrow::Schema> file_schema;
  /// As in commits, without the meta columns.
  std::string avro_schema;
  /// As in log blocks, with them.
  std::string file_avro_schema;
};

}  // namespace freshet::hudi
