// Writes a Hudi table's snapshot to stdout as an Arrow stream, so that tests can compare our reader with others.

#include <arrow/api.h>
#include <arrow/io/stdio.h>
#include <arrow/ipc/writer.h>

#include <cstdio>
#include <span>

#include "core/arrow_status.h"
#include "hudi/table_reader.h"

int main(int argc, char** argv) try {
  using freshet::Check;
  if (argc != 2) throw std::invalid_argument("usage: freshet_read_table TABLE_PATH");
  const freshet::hudi::TableReader table(std::filesystem::path{argv[1]});
  arrow::io::StdoutStream out;
  const auto writer = freshet::Unwrap(arrow::ipc::MakeStreamWriter(&out, table.schema()));
  for (const auto& slice : table.slices()) {
    table.Read(slice, table.schema(), [&](const freshet::Batch& rows) { Check(writer->WriteRecordBatch(*rows)); });
  }
  Check(writer->Close());
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return 1;
}
