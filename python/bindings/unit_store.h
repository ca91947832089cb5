#pragma once

#include <nanobind/stl/string.h>

#include <chrono>

#include "function_runner.h"

namespace feedmill::python {

/// Where results go until they are a unit.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual int64_t byte_size() const = 0;
  virtual FunctionOutput take() = 0;
};

/// Cuts what a sink gathers into units, by size and by time, and stores them.
class UnitStore {
 public:
  UnitStore(const FunctionStep& step, const RunHooks& hooks, int64_t first)
      : step_(step),
        hooks_(hooks),
        writer_(step.step()),
        unit_start_(first),
        position_(first),
        reported_(first) {}

  int64_t position() const { return position_; }

  void skip_finished(int64_t end) {
    while (position_ < end && skip_one(end)) {
    }
  }

  // After each call, for the rows that it was given.
  void advance(int64_t rows, Sink& sink) {
    position_ += rows;
    if (++calls_ < calls_between_looks_) return;
    // Quick calls on small rows are not worth a look at the clock and the sizes each.
    const Clock::time_point now = Clock::now();
    const int64_t size = sink.byte_size();
    const bool quick =
        now - looked_ < std::chrono::microseconds(100) && size - size_seen_ < kUnitSize / 64;
    calls_between_looks_ = quick ? std::min(2 * calls_between_looks_, 32) : 1;
    calls_ = 0;
    looked_ = now;
    size_seen_ = size;
    if (now - last_report_ >= kReportInterval) report();
    if (size >= kUnitSize || now - unit_started_ >= kLongestUnit) cut(sink);
  }

  void cut(Sink& sink) {
    if (position_ == unit_start_) return;
    sink_is_torn = true;
    FunctionOutput output = sink.take();
    output.first_row = unit_start_;
    output.end_row = position_;
    output.files = nb::cast<std::string>(hooks_.new_files());
    append(writer_.put(step_.unit_key(unit_start_, files_), output.to_batch()), output.files);
    sink_is_torn = false;
    unit_start_ = position_;
    unit_started_ = Clock::now();
    size_seen_ = 0;
  }

  // Runs `work`, and stores what it has finished however it ends.
  template <class Work>
  std::vector<Unit> fill(Sink& sink, const Work& work) {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    try {
      if (!sink_is_torn) cut(sink);
      writer_.seal();
    } catch (...) {
      if (!failure) throw;
    }
    if (failure) std::rethrow_exception(failure);
    report();
    return std::move(units_);
  }

  bool sink_is_torn = false;  // While it holds only a part of some result.

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int64_t kUnitSize = 4 * kMiB;
  static constexpr std::chrono::seconds kLongestUnit{2};
  static constexpr std::chrono::milliseconds kReportInterval{100};

  bool skip_one(int64_t end) {
    for (const Unit& unit : step_.step().find_units(step_.unit_key(position_, files_))) {
      const auto output = FunctionOutput::from_batch(step_.step().read(unit));
      if (output.end_row > end || !nb::cast<bool>(hooks_.resume_with(output.files))) continue;
      append(unit, output.files);
      unit_start_ = position_ = output.end_row;
      return true;
    }
    return false;
  }

  void append(const Unit& unit, std::string_view files) {
    units_.push_back(unit);
    if (!files.empty()) files_ = Key("files").digest(files_).text(files).finish();
  }

  void report() {
    hooks_.advance(position_ - std::exchange(reported_, position_));
    last_report_ = Clock::now();
  }

  const FunctionStep& step_;
  const RunHooks& hooks_;
  Step::Writer writer_;
  std::vector<Unit> units_;
  Digest files_;  // Of all units so far.
  int64_t unit_start_;
  int64_t position_;
  int64_t reported_;
  int64_t size_seen_ = 0;
  int calls_ = 0;
  int calls_between_looks_ = 1;
  Clock::time_point looked_ = Clock::now();
  Clock::time_point last_report_ = looked_;
  Clock::time_point unit_started_ = looked_;
};

}  // namespace feedmill::python
