#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>

#include "storage/storage.h"

namespace freshet::storage {

enum class Patience : std::uint8_t {
  /// A few tries.
  kBrief,
  /// Without end, once the storage has answered. A wrong address still fails at once.
  kEndless,
};

/// Repeats calls that may pass, so that an outage costs no work. What it gives up on is kStorage.
/// `stop` ends the waiting, and a call is still tried once.
std::shared_ptr<Storage> WithRetries(std::shared_ptr<Storage> storage, Patience patience, std::stop_token stop);

}  // namespace freshet::storage
