#include "tokenizer/encoder.h"

#include <functional>
#include <limits>
#include <vector>

#include "base/fail.h"
#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kParallelPartSize = 256 * kKiB;
constexpr size_t kShortText = 2 * kKiB;
constexpr size_t kGatheredSize = 16 * kKiB;
constexpr size_t kLookAhead = 48;  // Spans between the fetch of a bucket and its use.

}  // namespace

template <class Id>
void Encoder<Id>::start(EncodedDocuments<Id>& output) {
  output_ = &output;
  output.ids.clear();
  output.document_ends.clear();
  misses_.start(output);
  gathered_.clear();
  markers_.clear();
}

template <class Id>
void Encoder<Id>::flush() {
  encode_gathered();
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
  if (!pre_tokenizer.rules()) {
    pre_tokenizer.split(text, std::bind_front(&Encoder::add_word, this));
    return;
  }
  const bool needs_space = pre_tokenizer.adds_prefix_space() && text.front() != ' ';
  if (text.size() > kShortText && !needs_space) {
    encode_gathered();
    encode_spans(text);
    return;
  }
  if (!gathered_.empty() && gathered_.end()[-1] != SpanScanner::kSeparator) add_marker({});
  if (gathered_.size() >= kGatheredSize) encode_gathered();
  if (needs_space) gathered_.push_back(' ');
  gathered_.append_padded(text);
}

template <class Id>
void Encoder<Id>::add_word(std::string_view word) {
  padded_.assign(word);
  const WordKey key = WordKey::of(bytes_of(padded_));
  Id* out = output_->ids.make_room(word.size() + 2 * Cache::kSlack);
  if (!cache_.read(*cache_.bucket_of(key), key, out))
    out = misses_.add(key, bytes_of(padded_), out);
  end_round(out);
}

template <class Id>
void Encoder<Id>::add_token(TokenId id) {
  add_marker({id});
}

template <class Id>
void Encoder<Id>::end_document() {
  if (!gathered_.empty() && gathered_.end()[-1] == SpanScanner::kSeparator &&
      !markers_.back().ends_document) {
    markers_.back().ends_document = true;
  } else {
    add_marker({std::nullopt, true});
  }
}

template <class Id>
void Encoder<Id>::add_marker(Marker marker) {
  if (gathered_.empty()) {
    output_->ids.set_end(write(marker, output_->ids.make_room(1)));
  } else {
    gathered_.push_back(SpanScanner::kSeparator);
    markers_.push_back(marker);
  }
}

template <class Id>
void Encoder<Id>::encode_gathered() {
  if (gathered_.empty()) return;
  next_marker_ = 0;
  encode_spans(bytes_of(gathered_));
  gathered_.clear();
  markers_.clear();
}

// Fetching buckets is bound by memory and reading them by instructions, so one loop does both.
template <class Id>
void Encoder<Id>::encode_spans(std::string_view text) {
  const auto span_at = [&, start = text.data()](size_t index) {
    return std::string_view(start + cuts_[index], cuts_[index + 1] - cuts_[index]);
  };
  cuts_[0] = 0;
  for (SpanScanner scanner(*pipeline_.pre_tokenizer.rules(), text); !scanner.done();) {
    const size_t count = scanner.scan(&cuts_[1]);
    const typename Cache::Buckets buckets = cache_.buckets();
    Id* out = output_->ids.make_room(cuts_[count] - cuts_[0] + (count + 1) * Cache::kSlack);
    const auto fetch = [&](size_t index) __attribute__((always_inline)) {
      const WordKey key = WordKey::of(span_at(index));
      const auto* bucket = buckets.of(key);
      __builtin_prefetch(bucket);
      probes_[index] = {key, bucket};
    };
    const auto read = [&](size_t index) __attribute__((always_inline)) {
      const Probe& probe = probes_[index];
      if (!cache_.read(*probe.bucket, probe.key, out)) [[unlikely]] {
        out = settle(probe.key, span_at(index), out);
      }
    };
    const size_t ahead = std::min(count, kLookAhead);
    for (size_t index = 0; index < ahead; ++index) fetch(index);
    for (size_t index = ahead; index < count; ++index) {
      fetch(index);
      read(index - kLookAhead);
    }
    for (size_t index = count - ahead; index < count; ++index) read(index);
    end_round(out);
    cuts_[0] = cuts_[count];
  }
}

template <class Id>
[[gnu::noinline]] Id* Encoder<Id>::settle(WordKey key, std::string_view span, Id* out) {
  if (span.front() == SpanScanner::kSeparator) return write(markers_[next_marker_++], out);
  return misses_.add(key, span, out);
}

template <class Id>
Id* Encoder<Id>::write(const Marker& marker, Id* out) {
  if (marker.token) *out++ = static_cast<Id>(*marker.token);
  if (marker.ends_document) {
    output_->document_ends.push_back(static_cast<uint32_t>(out - output_->ids.data()));
  }
  return out;
}

template <class Id>
void Encoder<Id>::end_round(const Id* out) {
  check_cancelled();
  output_->ids.set_end(out);
  if (misses_.is_full()) misses_.resolve();
  cache_.maintain();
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
