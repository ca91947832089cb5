#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

namespace feedmill {

/// Zeroed, page-aligned memory straight from the system. Large regions ask for huge pages, which
/// are touched faster and spare the TLB.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t size);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages();

  void* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

/// The bytes past the end of a padded text that vector code may read, and must not depend on.
constexpr size_t kPadding = 128;

/// A growable array of plain values, meant to be reused. It never initializes what it grows by,
/// and once it holds memory, kPadding accessible bytes follow its capacity.
template <class T>
class Buffer {
 public:
  T* data() const { return static_cast<T*>(pages_.data()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return data()[index]; }

  /// Makes room for `count` more values and returns end(). Follow with resize() or set_end().
  T* make_room(size_t count) {
    const size_t needed = (size_ + count) * sizeof(T) + kPadding;
    if (needed > pages_.size()) [[unlikely]] {
      grow(needed);
    }
    return end();
  }
  void set_end(const T* end) { size_ = static_cast<size_t>(end - data()); }
  void resize(size_t size) {
    make_room(size - std::min(size, size_));
    size_ = size;
  }
  void clear() { size_ = 0; }

  void push_back(T value) {
    *make_room(1) = value;
    ++size_;
  }
  void append(std::span<const T> values) {
    std::ranges::copy(values, make_room(values.size()));
    size_ += values.size();
  }
  /// As append(), for values that 32 readable bytes follow. Much quicker on a few.
  void append_padded(std::span<const T> values) {
    constexpr size_t kStep = 32;
    auto* to = reinterpret_cast<char*>(make_room(values.size()));
    const auto* from = reinterpret_cast<const char*>(values.data());
    for (size_t done = 0; done < values.size_bytes(); done += kStep) {
      std::memcpy(to + done, from + done, kStep);
    }
    size_ += values.size();
  }
  void assign(std::span<const T> values) {
    clear();
    append(values);
  }

 private:
  [[gnu::noinline]] void grow(size_t bytes) {
    Pages larger(std::max(bytes, 2 * pages_.size()));
    std::ranges::copy(*this, static_cast<T*>(larger.data()));
    pages_ = std::move(larger);
  }

  Pages pages_;
  size_t size_ = 0;
};

/// Any part of a TextBuffer is a padded text.
using TextBuffer = Buffer<char>;

}  // namespace feedmill
