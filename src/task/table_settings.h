#pragma once

#include <map>
#include <string>

#include "task/setting.h"
#include "task/task.h"

namespace freshet {

/// The task file's `tables`. The other two arguments give a table's `partition` its defaults.
std::map<std::string, TableSettings> ReadTableSettings(const Setting& section, bool is_log,
                                                       const std::string& timezone);

}  // namespace freshet
