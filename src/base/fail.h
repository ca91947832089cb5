#pragma once

#include <fmt/core.h>

#include <utility>

#include "feedmill/error.h"

namespace feedmill {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace feedmill
