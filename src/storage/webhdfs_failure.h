#pragma once

#include <string>
#include <string_view>

#include "core/error.h"
#include "storage/http.h"

namespace freshet::storage {

/// The Java exception that a node reports, such as FileNotFoundException; empty if there is none.
std::string HdfsException(const HttpResponse& response);

/// What a failed request to `node` means. `action` completes "Cannot ...". The result holds no delegation token.
Problem HdfsProblem(std::string_view action, std::string_view node, const HttpResponse& response);

/// For a reply of success that no name node would give.
[[noreturn]] void ThrowNotNameNode(std::string_view action);

}  // namespace freshet::storage
