#pragma once

#include <memory>

#include "storage/storage.h"

namespace freshet::storage {

/// This machine's file system. Unlike the others, it also takes relative paths.
const std::shared_ptr<Storage>& LocalDisk();

[[noreturn]] void ThrowFileError(std::string_view action, const std::string& path, int error_number);

}  // namespace freshet::storage
