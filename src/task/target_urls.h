#pragma once

#include <filesystem>
#include <string>

#include "core/metastore_url.h"
#include "core/storage_url.h"
#include "task/setting.h"

/// The URLs under `target`. No message repeats one, since it may hold a secret.
namespace freshet {

/// A relative folder starts at the task's `file`.
StorageUrl ReadStorageUrl(const Setting& setting, const std::filesystem::path& file);

/// With no slash at its end.
std::string ReadLocation(const Setting& setting);

MetastoreUrl ReadMetastoreUrl(const Setting& setting);

}  // namespace freshet
