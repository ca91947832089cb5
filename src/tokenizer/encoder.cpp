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
void Encoder<Id>::encode(std::string_view text, Buffer<Id>& ids) {
  misses_.clear();
  const auto add_token = [&](TokenId id) { ids.push_back(static_cast<Id>(id)); };
  const auto add_normalized = [&](std::string_view part) { encode_normalized(part, ids); };
  const auto add_raw = [&](std::string_view part) {
    pipeline_.normalized_tokens.split(pipeline_.normalizer.apply(part, normalized_), add_normalized,
                                      add_token);
  };
  pipeline_.raw_tokens.split(text, add_raw, add_token);
}

template <class Id>
void Encoder<Id>::encode_normalized(std::string_view text, Buffer<Id>& ids) {
  if (text.size() >= std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::kUnsupported, "a document has 2 GiB of text with no place to cut it");
  }
  const PreTokenizer& pre_tokenizer = pipeline_.pre_tokenizer;
  if (const std::optional<SplitRules>& rules = pre_tokenizer.rules()) {
    if (pre_tokenizer.adds_prefix_space() && text.front() != ' ') {
      padded_.assign(std::string_view(" "));
      padded_.append(text);
      text = {padded_.begin(), padded_.end()};
    }
    encode_spans(*rules, text, ids);
    return;
  }
  pre_tokenizer.split(text, [&](std::string_view word) {
    cache_.maintain();
    padded_.assign(word);
    word = {padded_.begin(), padded_.end()};
    Id* out = ids.make_room(word.size() + 2 * Cache::kSlack);
    const WordKey key = WordKey::of(word);
    if (!cache_.read(*cache_.bucket_of(key), key, out))
      out = misses_.resolve(misses_.add(key, word, out));
    ids.set_end(out);
  });
}

// Three tight loops for each window: cuts, then keys, then ids. By the time that the third loop
// reads a bucket, the second has had it fetched.
template <class Id>
void Encoder<Id>::encode_spans(const SplitRules& rules, std::string_view text, Buffer<Id>& ids) {
  const auto span_at = [&](size_t index) {
    return std::string_view(text.data() + cuts_[index], cuts_[index + 1] - cuts_[index]);
  };
  cuts_[0] = 0;
  for (SpanScanner scanner(rules, text); !scanner.done();) {
    check_cancelled();
    cache_.maintain();
    const size_t count = scanner.scan(&cuts_[1]);
    for (size_t index = 0; index < count; ++index) {
      const WordKey key = WordKey::of(span_at(index));
      const auto* bucket = cache_.bucket_of(key);
      __builtin_prefetch(bucket);
      probes_[index] = {key, bucket};
    }
    Id* out = ids.make_room(cuts_[count] - cuts_[0] + (count + 1) * Cache::kSlack);
    for (size_t index = 0; index < count; ++index) {
      const Probe& probe = probes_[index];
      if (!cache_.read(*probe.bucket, probe.key, out)) [[unlikely]] {
        out = misses_.add(probe.key, span_at(index), out);
      }
    }
    ids.set_end(misses_.resolve(out));
    cuts_[0] = cuts_[count];
  }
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
  if (text.size() <= kParallelPartSize) {
    pipeline.borrow_encoder<Id>()->encode(text, ids);
    return;
  }

  std::vector<std::vector<Id>> results(parts.size());
  std::atomic<size_t> next = 0;
  Job job("Tokenizing", "B", text.size());
  job.run(std::min(parts.size(), thread_count()), [&](size_t) {
    const auto encoder = pipeline.borrow_encoder<Id>();
    Buffer<Id> part_ids;
    for (size_t part = next++; part < parts.size(); part = next++) {
      part_ids.clear();
      encoder->encode(parts[part], part_ids);
      results[part].assign(part_ids.begin(), part_ids.end());
      job.advance(parts[part].size());
    }
  });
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
