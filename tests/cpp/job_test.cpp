#include "base/job.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <vector>

#include "exec/stream_scheduler.h"
#include "feedmill/progress.h"

namespace feedmill {
namespace {

[[noreturn]] void work_until_cancelled() {
  while (true) check_cancelled();
}

TEST(Job, AFailureStopsTheOtherWorkersAndTheJobsInsideThem) {
  const auto work = [](size_t worker) {
    if (worker == 0) throw std::length_error("first");
    Job("inner", "B", 0).run(2, [](size_t) { work_until_cancelled(); });
  };
  EXPECT_THROW(Job("outer", "B", 0).run(3, work), std::length_error);
}

TEST(Job, AListenerCanCancel) {
  bool finished = false;
  const ProgressListener listener([&](const Progress& progress) {
    finished = progress.finished;
    if (!finished && progress.done == 7) throw std::range_error("enough");
  });
  Job job("stage", "B", 9);
  const auto work = [&](size_t) {
    job.advance(7);
    work_until_cancelled();
  };
  EXPECT_THROW(job.run(1, work), std::range_error);
  EXPECT_TRUE(finished);
}

TEST(StreamScheduler, HandsOutEveryUnitOnceAndEachStreamToOneWorkerAtATime) {
  constexpr size_t kStreams = 50;
  std::vector<size_t> taken(kStreams);
  std::atomic<size_t> done = 0;
  StreamScheduler scheduler(kStreams);
  Job("stage", "B", 0).run(8, [&](size_t) {
    scheduler.serve([&](size_t stream) { return ++taken[stream] <= stream; }, [&] { ++done; });
  });
  for (size_t stream = 0; stream < kStreams; ++stream) EXPECT_EQ(taken[stream], stream + 1);
  EXPECT_EQ(done, kStreams * (kStreams + 1) / 2);
}

}  // namespace
}  // namespace feedmill
