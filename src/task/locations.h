#pragma once

#include <optional>
#include <string>

#include "task/task.h"

/// Between paths in the lake's storage and the URLs by which other engines know them.
namespace freshet {

std::string DefaultLocationOf(const TargetSettings& target, const TableName& table);

/// Empty if the URL is of another storage.
std::optional<std::string> PathOfLocation(const TargetSettings& target, const std::string& url);

}  // namespace freshet
