#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace feedmill {

/// Keeps costly objects between uses. It takes no lock, so a fork at any moment leaves it usable.
template <class T>
class Pool {
 public:
  struct GiveBack {
    Pool* pool;
    void operator()(T* object) const {
      for (std::atomic<T*>& slot : pool->idle_) {
        if (T* free = nullptr; slot.compare_exchange_strong(free, object)) return;
      }
      delete object;
    }
  };
  /// Must not outlive the pool.
  using Loan = std::unique_ptr<T, GiveBack>;

  Pool() = default;
  ~Pool() {
    for (const std::atomic<T*>& slot : idle_) delete slot.load();
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// An idle object, or a new one made from `arguments`.
  template <class... Arguments>
  Loan borrow(const Arguments&... arguments) {
    for (std::atomic<T*>& slot : idle_) {
      if (T* object = slot.exchange(nullptr)) return Loan(object, {this});
    }
    return Loan(new T(arguments...), {this});
  }

 private:
  std::array<std::atomic<T*>, 16> idle_{};  // Bounds the memory that is held while idle.
};

}  // namespace feedmill
