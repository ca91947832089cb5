#include "ops/interleave.h"

#include <algorithm>

#include "base/fail.h"

namespace feedmill {

Interleaver::Interleaver(const std::vector<int64_t>& lengths, Stopping stopping)
    : stopping_(stopping) {
  for (int64_t first = 0; const int64_t length : lengths) {
    sources_.push_back({first, length});
    first += length;
    awaited_ += length > 0 ? 1 : 0;
  }
  if (stopping == Stopping::kFirstExhausted) awaited_ = std::min<int64_t>(awaited_, 1);
}

void Interleaver::check_probabilities(const std::vector<double>& probabilities) const {
  if (probabilities.size() != sources_.size()) {
    fail(ErrorKind::kInvalidArgument, "there are {} probabilities for {} datasets",
         probabilities.size(), sources_.size());
  }
  for (size_t source = 0; source < sources_.size(); ++source) {
    const bool drawn = probabilities[source] > 0;
    const bool empty = sources_[source].length == 0;
    if (drawn && empty && stopping_ != Stopping::kAllExhaustedWithoutReplacement) {
      fail(ErrorKind::kInvalidArgument, "dataset {} is empty, but its probability is not 0",
           source);
    }
    if (!drawn && !empty && stopping_ != Stopping::kFirstExhausted) {
      fail(ErrorKind::kInvalidArgument, "dataset {} is never exhausted: its probability is 0",
           source);
    }
  }
}

bool Interleaver::take_drawn(std::span<const int64_t> draws) {
  for (const int64_t source : draws) {
    if (ended()) break;
    take(sources_.at(source));
  }
  return !ended();
}

void Interleaver::take_in_turn() {
  const auto empty = std::ranges::find(sources_, 0, &Source::length);
  if (empty != sources_.end() && !ended()) {
    if (stopping_ == Stopping::kFirstExhausted) return;
    if (stopping_ == Stopping::kAllExhausted) {
      fail(ErrorKind::kInvalidArgument, "dataset {} is empty, so it cannot be repeated",
           empty - sources_.begin());
    }
  }
  while (!ended()) {
    for (Source& source : sources_) take(source);
  }
}

void Interleaver::take(Source& source) {
  const bool may_repeat = stopping_ == Stopping::kAllExhausted && source.length > 0;
  if (source.taken >= source.length && !may_repeat) return;
  rows_.push_back(source.first + source.taken % source.length);
  if (++source.taken == source.length) --awaited_;
}

}  // namespace feedmill
