#include "exec/stream_scheduler.h"

#include "base/job.h"

namespace feedmill {

void StreamScheduler::serve(const std::function<bool(size_t)>& take,
                            const std::function<void()>& work) {
  while (const std::optional<Turn> turn = acquire()) {
    try {
      check_cancelled();
      release(turn->stream, take(turn->stream));
      work();
    } catch (...) {
      record_failure(*turn);
    }
  }
}

void StreamScheduler::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<StreamScheduler::Turn> StreamScheduler::acquire() {
  std::unique_lock lock(mutex_);
  changed_.wait(
      lock, [&] { return failure_ || !idle_.empty() || begun_ < streams_ || ended_ == streams_; });
  if (failure_ || ended_ == streams_) return std::nullopt;
  return Turn{idle_.empty() ? begun_++ : idle_.extract(idle_.begin()).value(), turns_++};
}

void StreamScheduler::release(size_t stream, bool has_more) {
  const std::scoped_lock lock(mutex_);
  if (has_more) {
    idle_.insert(stream);
    changed_.notify_one();
  } else if (++ended_ == streams_) {
    changed_.notify_all();
  }
}

void StreamScheduler::record_failure(Turn turn) {
  const std::scoped_lock lock(mutex_);
  if (!failure_ || turn < failed_turn_) {
    failure_ = std::current_exception();
    failed_turn_ = turn;
  }
  changed_.notify_all();
}

}  // namespace feedmill
