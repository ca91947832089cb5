#include "tokenizer/regex.h"

#include <oniguruma.h>

#include <limits>
#include <mutex>
#include <string>

#include "base/fail.h"
#include "base/job.h"
#include "base/utf8.h"
#include "tokenizer/regex_encoding.h"

namespace feedmill {
namespace {

std::string describe(int code, OnigErrorInfo* info) {
  OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
  const int size = onig_error_code_to_str(message, code, info);
  return {message, message + size};
}

const OnigUChar* start_of(std::string_view text) {
  return reinterpret_cast<const OnigUChar*>(text.data());
}

}  // namespace

Regex::Regex(std::string_view pattern, Syntax syntax) {
  static std::mutex compiling;  // Oniguruma fills global tables as it compiles.
  const std::scoped_lock lock(compiling);
  OnigEncoding encoding = oracle_encoding();
  OnigRegex compiled = nullptr;
  OnigErrorInfo info{};
  const int code = onig_new(
      &compiled, start_of(pattern), start_of(pattern) + pattern.size(), ONIG_OPTION_NONE, encoding,
      syntax == Syntax::kLiteral ? ONIG_SYNTAX_ASIS : ONIG_SYNTAX_ONIGURUMA, &info);
  if (code != ONIG_NORMAL) {
    fail(ErrorKind::kUnsupported, "cannot use the pattern '{}': {}", pattern,
         describe(code, &info));
  }
  compiled_.reset(compiled, onig_free);
}

void Regex::for_each_match(std::string_view text, const OnMatch& on_match) const {
  if (text.size() > std::numeric_limits<int>::max()) {
    fail(ErrorKind::kUnsupported, "this tokenizer's pattern takes documents of up to 2 GiB");
  }
  const auto free_region = [](OnigRegion* region) { onig_region_free(region, 1); };
  const std::unique_ptr<OnigRegion, decltype(free_region)> region(onig_region_new());
  const OnigUChar* start = start_of(text);
  const OnigUChar* end = start + text.size();
  int last_end = -1;
  for (size_t offset = 0; offset <= text.size();) {
    check_cancelled();
    const int code = onig_search(compiled_.get(), start, end, start + offset, end, region.get(),
                                 ONIG_OPTION_NONE);
    if (code == ONIG_MISMATCH) break;
    if (code < 0) {
      fail(ErrorKind::kUnsupported, "the tokenizer's pattern gave up: {}", describe(code, nullptr));
    }
    const std::string_view match(text.data() + region->beg[0], text.data() + region->end[0]);
    if (match.empty() && region->end[0] == last_end) {
      offset += offset < text.size() ? decode_character(&text[offset]).size : 1;
    } else {
      on_match(match);
      last_end = region->end[0];
      offset = static_cast<size_t>(last_end);
    }
  }
}

}  // namespace feedmill
