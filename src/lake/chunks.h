#pragma once

#include "lake/table_writer.h"

namespace freshet::lake {

/// Reads one split of a copy. A partition column may scatter each batch over thousands of files, at a price for each
/// piece, so then it joins batches into large ones first.
void ReadInChunks(TableScan& scan, std::size_t split, const Partitioning& partitioning, const WriterOptions& options,
                  const BatchSink& sink);

}  // namespace freshet::lake
