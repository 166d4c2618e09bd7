#pragma once

#include <memory>

#include "core/storage_url.h"
#include "storage/storage.h"

namespace freshet::storage {

/// HDFS through its REST interface, with SPNEGO if the name node asks for it. Makes no request yet.
std::shared_ptr<Storage> ConnectWebHdfs(const StorageUrl& url);

}  // namespace freshet::storage
