#pragma once

#include <filesystem>
#include <string>

#include "task/setting.h"
#include "task/task.h"

namespace freshet {

/// The `target` of the task in `file`.
TargetSettings ReadTargetSettings(const Setting& section, const std::filesystem::path& file,
                                  const std::string& timezone);

}  // namespace freshet
