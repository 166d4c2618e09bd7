#include "core/spill.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/api.h>

#include "core/arrow_status.h"

namespace freshet {

void WriteSpilled(const arrow::RecordBatch& rows, arrow::io::OutputStream& file) {
  Check(file.Write(Unwrap(arrow::ipc::SerializeRecordBatch(rows, arrow::ipc::IpcWriteOptions::Defaults()))));
}

Batch ReadSpilled(arrow::io::InputStream& file, const std::shared_ptr<arrow::Schema>& schema) {
  const auto message = Unwrap(arrow::ipc::ReadMessage(&file));
  if (!message) return nullptr;
  return Unwrap(arrow::ipc::ReadRecordBatch(*message, schema, nullptr, arrow::ipc::IpcReadOptions::Defaults()));
}

}  // namespace freshet
