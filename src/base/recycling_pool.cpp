#include "base/recycling_pool.h"

#include <bit>
#include <new>

#include "base/bytes.h"

namespace feedmill {
namespace {

constexpr size_t kSmallestBlock = 64 * kKiB;
constexpr size_t kLargestRoundedBlock = 16 * kMiB;

}  // namespace

arrow::Status RecyclingPool::Allocate(int64_t size, int64_t alignment, uint8_t** out) {
  const auto bytes = static_cast<size_t>(size);
  if (size < static_cast<int64_t>(kSmallestBlock)) {
    ARROW_RETURN_NOT_OK(arrow::default_memory_pool()->Allocate(size, alignment, out));
  } else {
    const size_t rounded = bytes <= kLargestRoundedBlock ? std::bit_ceil(bytes) : bytes;
    const std::scoped_lock lock(mutex_);
    Pages block;
    if (const auto idle = idle_.lower_bound(bytes);
        idle != idle_.end() && idle->first <= 4 * rounded) {
      idle_bytes_ -= idle->first;
      block = std::move(idle_.extract(idle).mapped());
    } else {
      try {
        block = Pages(rounded);
      } catch (const std::bad_alloc&) {
        return arrow::Status::OutOfMemory("cannot allocate ", size, " bytes");
      }
    }
    *out = static_cast<uint8_t*>(block.data());
    lent_.emplace(*out, std::move(block));
  }
  statistics_.DidAllocateBytes(size);
  return {};
}

arrow::Status RecyclingPool::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                                        uint8_t** data) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto lent = lent_.find(*data);
        lent != lent_.end() && static_cast<size_t>(new_size) <= lent->second.size()) {
      statistics_.DidReallocateBytes(old_size, new_size);
      return {};
    }
  }
  uint8_t* moved = nullptr;
  // What grows once mostly grows again, and each move is a copy.
  const bool is_growing =
      new_size >= static_cast<int64_t>(kSmallestBlock) && new_size <= static_cast<int64_t>(kMiB);
  const int64_t room = is_growing ? 4 * new_size : new_size;
  ARROW_RETURN_NOT_OK(Allocate(room, alignment, &moved));
  statistics_.DidReallocateBytes(room, new_size);
  std::copy_n(*data, std::min(old_size, new_size), moved);
  Free(std::exchange(*data, moved), old_size, alignment);
  return {};
}

void RecyclingPool::Free(uint8_t* data, int64_t size, int64_t alignment) {
  statistics_.DidFreeBytes(size);
  const std::scoped_lock lock(mutex_);
  auto lent = lent_.extract(data);
  if (lent.empty()) {
    arrow::default_memory_pool()->Free(data, size, alignment);
  } else if (const size_t bytes = lent.mapped().size(); idle_bytes_ + bytes <= idle_limit_) {
    idle_bytes_ += bytes;
    idle_.emplace(bytes, std::move(lent.mapped()));
  }
}

}  // namespace feedmill
