#pragma once

#include <arrow/buffer.h>

#include <algorithm>
#include <string_view>

#include "base/arrow_status.h"

namespace feedmill {

/// An aligned copy.
inline std::shared_ptr<arrow::Buffer> copy_to_buffer(std::string_view bytes) {
  std::shared_ptr buffer = check(arrow::AllocateBuffer(std::ssize(bytes)));
  std::ranges::copy(bytes, buffer->mutable_data_as<char>());
  return buffer;
}

}  // namespace feedmill
