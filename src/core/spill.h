#pragma once

#include <arrow/io/type_fwd.h>

#include "core/batches.h"

/// Rows in a local file that does not outlive the process.
namespace freshet {

void WriteSpilled(const arrow::RecordBatch& rows, arrow::io::OutputStream& file);

/// Null at the end of the file.
Batch ReadSpilled(arrow::io::InputStream& file, const std::shared_ptr<arrow::Schema>& schema);

}  // namespace freshet
