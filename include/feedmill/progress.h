#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace feedmill {

/// How far one stage of a long call has come.
struct Progress {
  std::string_view stage;  ///< For example "Tokenizing".
  std::string_view unit;   ///< What is counted: "B" or "rows".
  uint64_t done = 0;
  uint64_t total = 0;
  double seconds = 0;     ///< Since the stage began.
  bool finished = false;  ///< Set in the last report of a stage that was reported before.
};

/// While it lives, long calls made on this thread report to `callback`, on this thread, about ten
/// times a second. An exception from the callback cancels the call and leaves through it. The work
/// that a cancelled call had finished stays in the cache.
class ProgressListener {
 public:
  using Callback = std::function<void(const Progress&)>;

  explicit ProgressListener(Callback callback);
  ~ProgressListener();
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;

 private:
  Callback callback_;
  const Callback* outer_;
};

}  // namespace feedmill
