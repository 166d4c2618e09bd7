#pragma once

#include <string>

#include "hudi/range_writer.h"
#include "hudi/stored_rows.h"

namespace freshet::hudi {

/// Gives `writer` each change in the partition where it belongs, so that a key lives in only one.
/// A row moves when its partition column changes; with no such column it stays where its key first arrived.
/// Throws kReplan if a change refers to a row that the table lacks.
void RouteChanges(NetChanges net, const std::string& source, const StoredRows& stored, RangeWriter& writer);

}  // namespace freshet::hudi
