#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

namespace feedmill {

/// Shares out streams whose units must be taken one after another, such as the chunks of a gzip
/// file, but can then be worked on side by side. A worker takes from the earliest stream that
/// nobody else is taking from, so it turns to a later stream rather than wait.
class StreamScheduler {
 public:
  explicit StreamScheduler(size_t streams) : streams_(streams) {}

  /// One worker's loop. `take(stream)` has the stream to itself, and returns whether more may
  /// follow; `work()` then does the unit. Returns when no unit is left, or when one has failed.
  void serve(const std::function<bool(size_t stream)>& take, const std::function<void()>& work);

  /// Once all workers have returned: throws the failure that comes first in the input, if any.
  void rethrow_failure() const;

 private:
  struct Turn {
    size_t stream;
    size_t number;
    auto operator<=>(const Turn&) const = default;
  };

  std::optional<Turn> acquire();
  void release(size_t stream, bool has_more);
  void record_failure(Turn turn);

  const size_t streams_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<size_t> idle_;  // Begun, not ended, and not being taken from.
  size_t begun_ = 0;
  size_t ended_ = 0;
  size_t turns_ = 0;
  std::exception_ptr failure_;
  Turn failed_turn_{};
};

}  // namespace feedmill
