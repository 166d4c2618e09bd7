#pragma once

#include <uuid/uuid.h>

#include <array>
#include <string>

namespace freshet {

/// A random name that is safe in any path.
inline std::string NewUuid() {
  uuid_t bytes;
  std::array<char, UUID_STR_LEN> text{};
  uuid_generate_random(bytes);
  uuid_unparse_lower(bytes, text.data());
  return text.data();
}

}  // namespace freshet
