#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/job.h"

namespace feedmill {

/// Lets the tasks of a Job do one part of their work in order, such as appending to a file. Each
/// task must have been started before those with higher numbers, as Job::for_each() does.
class Turns {
 public:
  /// Calls `action` once all lower numbers have had their turn.
  template <class Action>
  void take(size_t number, const Action& action) {
    std::unique_lock lock(mutex_);
    // A task that has failed never takes its turn, but it cancels the job.
    while (!changed_.wait_for(lock, kCheckInterval, [&] { return next_ == number; })) {
      check_cancelled();
    }
    action();
    ++next_;
    changed_.notify_all();
  }

 private:
  static constexpr std::chrono::milliseconds kCheckInterval{20};

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_ = 0;
};

}  // namespace feedmill
