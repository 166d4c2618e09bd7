#include "hudi/write_context.h"

#include <arrow/type.h>

#include "hudi/avro_schema.h"
#include "hudi/meta_columns.h"

namespace freshet::hudi {

WriteContext::WriteContext(lake::WriterOptions writer_options, lake::Staging& writer_staging,
                           const lake::TableLocation& location, TableSchema shape)
    : options(writer_options), staging(writer_staging), layout(location.layout), schema(std::move(shape)) {
  arrow::FieldVector fields = (layout.is_log ? schema.LogSchema() : schema.RowSchema())->fields();
  stored_schema = WithMetaColumns(arrow::Schema(fields), kRowMetaFields);
  for (const std::string& name : layout.partitioning.ColumnNames()) fields.push_back(arrow::field(name, arrow::utf8()));
  file_schema = WithMetaColumns(arrow::Schema(fields));
  avro_schema = FormatAvroSchema(arrow::Schema(fields), location.name.table);
  file_avro_schema = FormatAvroSchema(*file_schema, location.name.table);
}

}  // namespace freshet::hudi
