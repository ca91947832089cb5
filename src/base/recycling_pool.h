#pragma once

#include <arrow/memory_pool.h>

#include <map>
#include <mutex>
#include <unordered_map>

#include "base/memory.h"

namespace feedmill {

/// Arrow memory for a job that makes and drops batch after batch. Large blocks are kept for the
/// next batch, since touching fresh pages costs more than filling them. Must outlive its buffers.
class RecyclingPool final : public arrow::MemoryPool {
 public:
  /// Holds at most `idle_limit` bytes that are not in use.
  explicit RecyclingPool(size_t idle_limit) : idle_limit_(idle_limit) {}

  using MemoryPool::Allocate, MemoryPool::Reallocate, MemoryPool::Free;
  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** data) override;
  void Free(uint8_t* data, int64_t size, int64_t alignment) override;

  int64_t bytes_allocated() const override { return statistics_.bytes_allocated(); }
  int64_t total_bytes_allocated() const override { return statistics_.total_bytes_allocated(); }
  int64_t num_allocations() const override { return statistics_.num_allocations(); }
  std::string backend_name() const override { return "feedmill"; }

 private:
  const size_t idle_limit_;
  arrow::internal::MemoryPoolStats statistics_;
  std::mutex mutex_;
  std::unordered_map<void*, Pages> lent_;
  std::multimap<size_t, Pages> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace feedmill
