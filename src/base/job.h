#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace feedmill {

/// FEEDMILL_THREADS, else the number of cores that this process may use.
size_t thread_count();

/// One stage of parallel work, with its progress and cancellation.
///
/// Threads live only as long as a call, so none exists when the process forks between calls. The
/// calling thread does no work itself: it reports to its ProgressListener.
class Job {
 public:
  /// `stage` and `unit` must outlive the job.
  Job(std::string_view stage, std::string_view unit, uint64_t total)
      : stage_(stage), unit_(unit), total_(total) {}

  /// Calls `work(worker)` on `workers` threads and waits for them. The first exception cancels the
  /// others and is thrown again here.
  void run(size_t workers, const std::function<void(size_t worker)>& work);

  /// Calls `task(index)` for each index below `count`, on all cores, starting them in order.
  void for_each(size_t count, const std::function<void(size_t index)>& task);

  void advance(uint64_t amount) { done_.fetch_add(amount, std::memory_order_relaxed); }

 private:
  friend void check_cancelled();

  std::string_view stage_;
  std::string_view unit_;
  uint64_t total_;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<bool> cancelled_ = false;
  const Job* outer_ = nullptr;  // The job whose worker runs this one.
};

/// Unwinds a worker whose job has failed or was cancelled. Call it at least every few tens of
/// milliseconds of work. Does nothing outside a job.
void check_cancelled();

}  // namespace feedmill
