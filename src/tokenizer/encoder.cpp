#include "tokenizer/encoder.h"

#include <limits>
#include <vector>

#include "base/fail.h"
#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kMaxCachedSize = 96;  // Longer words seldom come again.
constexpr size_t kParallelPartSize = 256 * kKiB;

}  // namespace

template <class Id>
void Encoder<Id>::encode(std::string_view text, Buffer<Id>& ids) {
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
    Id* out = ids.make_room(word.size() + Cache::kSlack);
    ids.set_end(look_up<&Encoder::resolve_word>(WordKey::of(word), word, out));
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
    Id* out = ids.make_room(cuts_[count] - cuts_[0] + Cache::kSlack);
    for (size_t index = 0; index < count; ++index) {
      const Probe& probe = probes_[index];
      if (!cache_.read(*probe.bucket, probe.key, out)) [[unlikely]] {
        out = look_up<&Encoder::resolve_span>(probe.key, span_at(index), out);
      }
    }
    ids.set_end(out);
    cuts_[0] = cuts_[count];
  }
}

template <class Id>
template <Id* (Encoder<Id>::*Resolve)(std::string_view, Id*)>
Id* Encoder<Id>::look_up(WordKey key, std::string_view text, Id* out) {
  auto& bucket = *cache_.bucket_of(key);
  if (cache_.read(bucket, key, out)) return out;
  Id* end = (this->*Resolve)(text, out);
  if (text.size() <= kMaxCachedSize) cache_.insert(bucket, key, {out, end});
  return end;
}

// A word alone is a span of one word, so words and spans can share their keys.
template <class Id>
[[gnu::noinline]] Id* Encoder<Id>::resolve_span(std::string_view span, Id* out) {
  const SplitRules& rules = *pipeline_.pre_tokenizer.rules();
  const char* end = span.data() + span.size();
  for (const char* start = span.data(); start < end;) {
    const std::string_view word(start, find_word_end(rules, start, end));
    if (word.size() == span.size()) return resolve_word(word, out);
    out = look_up<&Encoder::resolve_word>(WordKey::of(word), word, out);
    start += word.size();
  }
  return out;
}

// In scripts with few merges or no spaces, words are seldom seen twice but their fragments are.
template <class Id>
Id* Encoder<Id>::resolve_word(std::string_view word, Id* out) {
  const Bpe& model = pipeline_.model;
  if (const std::optional<TokenId> id = model.find_whole(word)) {
    *out = static_cast<Id>(*id);
    return out + 1;
  }
  for (size_t start = 0, end = 1; start < word.size(); start = end++) {
    while (end < word.size() && !model.separates(word[end - 1], word[end])) ++end;
    if (end - start == word.size()) return resolve_fragment(word, out);
    const std::string_view fragment = word.substr(start, end - start);
    out = look_up<&Encoder::resolve_fragment>(WordKey::of(fragment).as_fragment(), fragment, out);
  }
  return out;
}

template <class Id>
Id* Encoder<Id>::resolve_fragment(std::string_view fragment, Id* out) {
  return pipeline_.model.merge(fragment, out);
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
