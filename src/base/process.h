#pragma once

#include <unistd.h>

#include <cstdint>

namespace feedmill {

inline int64_t process_id() { return getpid(); }

}  // namespace feedmill
