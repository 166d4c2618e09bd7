#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include "core/error.h"

namespace freshet {

/// Carries one of our failures through Arrow's code.
arrow::Status StatusOf(const Error& error);

/// The one place where Arrow's failures become ours.
[[noreturn]] void ThrowStatus(const arrow::Status& status);

inline void Check(const arrow::Status& status) {
  if (!status.ok()) ThrowStatus(status);
}

template <typename T>
T Unwrap(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).MoveValueUnsafe();
}

}  // namespace freshet
