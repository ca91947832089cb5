#pragma once

#include <arrow/buffer.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

namespace feedmill {

/// Bytes that become an Arrow buffer. It grows by realloc(), which moves the pages of a large block
/// where Arrow's builders copy them to fresh ones.
class GrowingBuffer {
 public:
  char* data() const { return data_.get(); }
  int64_t size() const { return size_; }

  /// Makes room for `bytes` more and returns the end. Follow with advance().
  char* make_room(int64_t bytes) {
    if (size_ + bytes >= capacity_) [[unlikely]] {
      reallocate(std::max(size_ + bytes + kPadding, 2 * capacity_));
    }
    return data() + size_;
  }
  void advance(int64_t bytes) { size_ += bytes; }

  void append(const void* source, int64_t bytes) {
    if (bytes == 0) return;
    std::memcpy(make_room(bytes), source, bytes);
    size_ += bytes;
  }
  void append(std::string_view text) { append(text.data(), std::ssize(text)); }
  void append_zeros(int64_t bytes) {
    std::memset(make_room(bytes), 0, bytes);
    size_ += bytes;
  }
  template <class T>
  void push(T value) {
    append(&value, sizeof value);
  }

  /// Leaves this empty.
  std::shared_ptr<arrow::Buffer> finish() {
    reallocate(size_ + kPadding);
    std::memset(data() + size_, 0, kPadding);
    capacity_ = 0;
    return std::make_shared<Finished>(std::move(data_), std::exchange(size_, 0));
  }

 private:
  static constexpr int64_t kPadding = 64;

  struct Free {
    void operator()(char* block) const { std::free(block); }
  };
  using Block = std::unique_ptr<char, Free>;

  class Finished final : public arrow::Buffer {
   public:
    Finished(Block block, int64_t size)
        : arrow::Buffer(reinterpret_cast<const uint8_t*>(block.get()), size),
          block_(std::move(block)) {}

   private:
    Block block_;
  };

  [[gnu::noinline]] void reallocate(int64_t capacity) {
    char* const old = data_.release();
    char* const moved = static_cast<char*>(std::realloc(old, capacity));
    data_.reset(moved != nullptr ? moved : old);
    if (moved == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }

  Block data_;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace feedmill
