#include "base/job.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/fail.h"
#include "feedmill/progress.h"

namespace feedmill {
namespace {

constexpr std::chrono::milliseconds kReportInterval{100};
constexpr size_t kMaxThreads = 4096;

thread_local const ProgressListener::Callback* listener = nullptr;
thread_local const Job* current_job = nullptr;

struct Cancelled : std::exception {};

size_t usable_cores() {
  size_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = static_cast<size_t>(CPU_COUNT(&allowed));
  }
  // A container's share is a quota of time, which the affinity does not show.
  size_t quota = 0;
  size_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, divide_up(quota, period));
  }
#endif
  return std::max<size_t>(cores, 1);
}

}  // namespace

ProgressListener::ProgressListener(Callback callback)
    : callback_(std::move(callback)), outer_(std::exchange(listener, &callback_)) {}

ProgressListener::~ProgressListener() { listener = outer_; }

size_t thread_count() {
  const char* setting = std::getenv("FEEDMILL_THREADS");
  if (setting == nullptr || *setting == '\0') return usable_cores();
  const char* setting_end = setting + std::strlen(setting);
  size_t count = 0;
  if (std::from_chars(setting, setting_end, count).ptr != setting_end || count == 0 ||
      count > kMaxThreads) {
    fail(ErrorKind::kInvalidArgument, "FEEDMILL_THREADS must be a number from 1 to {}, not '{}'",
         kMaxThreads, setting);
  }
  return count;
}

void check_cancelled() {
  for (const Job* job = current_job; job != nullptr; job = job->outer_) {
    if (job->cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  }
}

void Job::run(size_t workers, const std::function<void(size_t)>& work) {
  outer_ = current_job;
  std::mutex mutex;
  std::condition_variable worker_ended;
  size_t ended = 0;
  std::exception_ptr failure;
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
      cancelled_ = true;
    }
  };

  const auto start = std::chrono::steady_clock::now();
  bool reported = false;
  const auto report = [&](bool finished) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    reported = true;
    (*listener)({stage_, unit_, done_.load(), total_, elapsed.count(), finished});
  };

  std::vector<std::jthread> threads;
  guarded([&] {
    for (size_t worker = 0; worker < workers; ++worker) {
      threads.emplace_back([&, worker] {
        current_job = this;
        guarded([&] { work(worker); });
        const std::scoped_lock lock(mutex);
        ++ended;
        worker_ended.notify_one();
      });
    }
    const auto wait_for_all = [&] {
      std::unique_lock lock(mutex);
      return worker_ended.wait_for(lock, kReportInterval, [&] { return ended == workers; });
    };
    while (listener != nullptr && !wait_for_all()) report(false);
  });
  threads.clear();
  if (reported) guarded([&] { report(true); });
  if (failure) std::rethrow_exception(failure);
}

void Job::for_each(size_t count, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  run(std::min(count, thread_count()), [&](size_t) {
    for (size_t index = next++; index < count; index = next++) {
      check_cancelled();
      task(index);
    }
  });
}

}  // namespace feedmill
