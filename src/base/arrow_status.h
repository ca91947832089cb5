#pragma once

#include <arrow/result.h>

#include <new>
#include <utility>

#include "feedmill/error.h"

namespace feedmill {

/// Turns a failure in Arrow into an exception.
inline void check(const arrow::Status& status) {
  if (status.ok()) return;
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  throw Error(status.IsNotImplemented() ? ErrorKind::kUnsupported : ErrorKind::kBadData,
              status.message());
}

template <class T>
T check(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).MoveValueUnsafe();
}

}  // namespace feedmill
