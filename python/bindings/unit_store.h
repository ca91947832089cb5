#pragma once

#include <nanobind/stl/string.h>

#include <chrono>
#include <unordered_set>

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
///
/// A unit's key follows from the content of all before it. A later run continues only from a
/// checkpoint: the end of a unit at which the function still had the state that it began with.
class UnitStore {
 public:
  UnitStore(const FunctionStep& step, const RunHooks& hooks, int64_t first)
      : step_(step),
        hooks_(hooks),
        writer_(step.step()),
        first_(first),
        unit_start_(first),
        position_(first),
        reported_(first) {}

  int64_t position() const { return position_; }

  void skip_finished(int64_t end) {
    while (position_ < end && skip_to_checkpoint(end)) {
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
    if (size >= kUnitSize || now - unit_started_ >= kLongestUnit) {
      cut(sink);
      mark_checkpoint(/*at_any_cost=*/false);
    }
  }

  void cut(Sink& sink) {
    if (position_ == unit_start_) return;
    sink_is_torn = true;
    FunctionOutput output = sink.take();
    output.first_row = unit_start_;
    output.end_row = position_;
    output.files = nb::cast<std::string>(hooks_.new_files());
    append(writer_.put(step_.unit_key(first_, chain_), output.to_batch()));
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
      mark_checkpoint(/*at_any_cost=*/failure != nullptr);
      writer_.seal();
    } catch (...) {
      if (!failure) throw;
    }
    if (failure) std::rethrow_exception(failure);
    report();
    return std::move(units_);
  }

  bool sink_is_torn = false;  // While it holds only a part of some result.
  bool is_resumable = true;   // No checkpoint is made while this is false.

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int64_t kUnitSize = 4 * kMiB;
  static constexpr std::chrono::seconds kLongestUnit{2};
  static constexpr std::chrono::milliseconds kReportInterval{100};

  static Digest extended(Digest chain, const Unit& unit) {
    return Key("units").digest(chain).digest(unit.extent.checksum).finish();
  }

  Digest checkpoint_key(Digest chain) const {
    return Key("checkpoint").digest(step_.unit_key(first_, chain)).finish();
  }

  void mark_checkpoint(bool at_any_cost) {
    if (!is_resumable || chain_ == checkpoint_) return;
    if (!nb::cast<bool>(hooks_.is_as_at_start(at_any_cost))) return;
    writer_.put_bytes(checkpoint_key(chain_), "+", 0);
    checkpoint_ = chain_;
  }

  // Earlier runs may have cut their units differently, and some reached no further checkpoint.
  bool skip_to_checkpoint(int64_t end) {
    struct Branch {
      Unit unit;
      Digest chain;
      size_t depth;
    };
    std::vector<Branch> branches;
    std::unordered_set<Digest> seen;
    std::vector<Unit> path;
    const auto branch_from = [&](Digest chain) {
      for (const Unit& unit : step_.step().find_units(step_.unit_key(first_, chain))) {
        const Digest next = extended(chain, unit);
        if (seen.insert(next).second) branches.push_back({unit, next, path.size()});
      }
    };
    branch_from(chain_);
    while (!branches.empty()) {
      const Branch branch = std::move(branches.back());
      branches.pop_back();
      path.resize(branch.depth);
      path.push_back(branch.unit);
      if (!step_.step().find_unit(checkpoint_key(branch.chain))) {
        branch_from(branch.chain);
      } else if (resume_with(path, end)) {
        return true;
      }
    }
    return false;
  }

  bool resume_with(const std::vector<Unit>& units, int64_t end) {
    std::string files;
    int64_t reached = position_;
    for (const Unit& unit : units) {
      const auto output = FunctionOutput::from_batch(step_.step().read(unit));
      files.append(output.files).push_back('\n');
      reached = output.end_row;
    }
    if (reached > end || !nb::cast<bool>(hooks_.resume_with(files))) return false;
    for (const Unit& unit : units) append(unit);
    checkpoint_ = chain_;
    unit_start_ = position_ = reached;
    is_resumable = true;
    return true;
  }

  void append(const Unit& unit) {
    units_.push_back(unit);
    chain_ = extended(chain_, unit);
  }

  void report() {
    hooks_.advance(position_ - std::exchange(reported_, position_));
    last_report_ = Clock::now();
  }

  const FunctionStep& step_;
  const RunHooks& hooks_;
  Step::Writer writer_;
  std::vector<Unit> units_;
  Digest chain_;       // Of all units so far.
  Digest checkpoint_;  // The chain at the last one.
  int64_t first_;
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
