#include "tokenizer/encoder.h"

#include <limits>
#include <vector>

#include "base/fail.h"
#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kParallelPartSize = 256 * kKiB;

}  // namespace

template <class Id>
void Encoder<Id>::start(EncodedDocuments<Id>& output) {
  output_ = &output;
  output.ids.clear();
  output.document_ends.clear();
  misses_.start(output);
  long_spans_.clear();
  probe_count_ = probed_bytes_ = 0;
}

template <class Id>
void Encoder<Id>::flush() {
  run_probes();
  misses_.resolve();
}

template <class Id>
void Encoder<Id>::add_text(std::string_view text) {
  const auto on_token = [&](TokenId id) { add_token(id); };
  const auto on_normalized = [&](std::string_view part) { add_normalized(part); };
  const auto on_raw = [&](std::string_view part) {
    pipeline_.normalized_tokens.split(pipeline_.normalizer.apply(part, normalized_), on_normalized,
                                      on_token);
  };
  pipeline_.raw_tokens.split(text, on_raw, on_token);
}

template <class Id>
void Encoder<Id>::add_normalized(std::string_view text) {
  if (text.size() >= std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::kUnsupported, "a document has 2 GiB of text with no place to cut it");
  }
  const PreTokenizer& pre_tokenizer = pipeline_.pre_tokenizer;
  if (const std::optional<SplitRules>& rules = pre_tokenizer.rules()) {
    if (pre_tokenizer.adds_prefix_space() && text.front() != ' ') {
      padded_.assign(std::string_view(" "));
      padded_.append(text);
      text = bytes_of(padded_);
    }
    add_spans(*rules, text);
    return;
  }
  pre_tokenizer.split(text, [&](std::string_view word) {
    padded_.assign(word);
    set_probe(probes_[probe_count_], bytes_of(padded_));
    note_probes(1, word.size());
  });
}

template <class Id>
void Encoder<Id>::add_spans(const SplitRules& rules, std::string_view text) {
  cuts_[0] = 0;
  for (SpanScanner scanner(rules, text); !scanner.done();) {
    const size_t count = scanner.scan(&cuts_[1]);
    Probe* probes = &probes_[probe_count_];
    for (size_t index = 0; index < count; ++index) {
      set_probe(probes[index], {text.data() + cuts_[index], cuts_[index + 1] - cuts_[index]});
    }
    note_probes(count, cuts_[count] - cuts_[0]);
    cuts_[0] = cuts_[count];
  }
}

template <class Id>
[[gnu::always_inline]] inline void Encoder<Id>::set_probe(Probe& probe, std::string_view span) {
  if (span.size() > WordKey::kMaxInline) [[unlikely]] {
    probe.offset = static_cast<uint32_t>(long_spans_.size());
    probe.size = static_cast<uint32_t>(span.size());
    long_spans_.append_padded(span);
  }
  const WordKey key = WordKey::of(span);
  const auto* bucket = cache_.bucket_of(key);
  __builtin_prefetch(bucket);
  probe.key = key;
  probe.bucket = bucket;
}

template <class Id>
void Encoder<Id>::add_marker(uint64_t marker) {
  probes_[probe_count_] = {{marker, kMarker}, cache_.bucket_of({}), 0, 0};
  note_probes(1, 1);
}

template <class Id>
void Encoder<Id>::note_probes(size_t count, size_t bytes) {
  probe_count_ += count;
  probed_bytes_ += bytes;
  if (probe_count_ >= kProbesAtOnce || probed_bytes_ >= kMiB) run_probes();
}

template <class Id>
void Encoder<Id>::run_probes() {
  check_cancelled();
  Id* out = output_->ids.make_room(probed_bytes_ + (probe_count_ + 1) * Cache::kSlack);
  for (const Probe& probe : std::span(probes_, probe_count_)) {
    if (!cache_.read(*probe.bucket, probe.key, out)) [[unlikely]] {
      out = settle(probe, out);
    }
  }
  output_->ids.set_end(out);
  long_spans_.clear();
  probe_count_ = probed_bytes_ = 0;
  if (misses_.is_full()) misses_.resolve();
  cache_.maintain();
}

template <class Id>
[[gnu::noinline]] Id* Encoder<Id>::settle(const Probe& probe, Id* out) {
  if (probe.key.high != kMarker) {
    const std::string_view held = probe.key.text();
    return misses_.add(
        probe.key, held.empty() ? std::string_view(&long_spans_[probe.offset], probe.size) : held,
        out);
  }
  if (probe.key.low == kDocumentEnd) {
    output_->document_ends.push_back(static_cast<uint32_t>(out - output_->ids.data()));
  } else {
    *out++ = static_cast<Id>(probe.key.low);
  }
  return out;
}

template <class Id>
void encode_in_parallel(const Pipeline& pipeline, std::string_view text, Buffer<Id>& ids) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  for (size_t end = kParallelPartSize; end < text.size(); end += kParallelPartSize) {
    const size_t earliest = end - kParallelPartSize - start;
    if (const auto cut = pipeline.find_last_cut(text.substr(start, end - start), earliest)) {
      parts.push_back(text.substr(start, *cut));
      start += *cut;
    }
  }
  parts.push_back(text.substr(start));

  std::vector<std::vector<Id>> results(parts.size());
  std::atomic<size_t> next = 0;
  Job job("Tokenizing", "B", text.size());
  const auto work = [&](size_t) {
    const auto encoder = pipeline.borrow_encoder<Id>();
    EncodedDocuments<Id> output;
    for (size_t part = next++; part < parts.size(); part = next++) {
      encoder->start(output);
      encoder->add_text(parts[part]);
      encoder->flush();
      results[part].assign(output.ids.begin(), output.ids.end());
      job.advance(parts[part].size());
    }
  };
  if (text.size() <= kParallelPartSize) {
    work(0);
  } else {
    job.run(std::min(parts.size(), thread_count()), work);
  }
  size_t total = 0;
  for (const std::vector<Id>& result : results) total += result.size();
  ids.make_room(total);
  for (std::vector<Id>& result : results) ids.append(std::exchange(result, {}));
}

template class Encoder<uint16_t>;
template class Encoder<int32_t>;
template void encode_in_parallel(const Pipeline&, std::string_view, Buffer<uint16_t>&);
template void encode_in_parallel(const Pipeline&, std::string_view, Buffer<int32_t>&);

}  // namespace feedmill
