#pragma once

#include <memory>

#include "core/storage_url.h"
#include "storage/storage.h"

namespace freshet::storage {

/// A bucket, reached with AWS's usual credential chain. Makes no request yet.
std::shared_ptr<Storage> ConnectS3(const StorageUrl& url);

}  // namespace freshet::storage
