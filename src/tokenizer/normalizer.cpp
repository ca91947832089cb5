#include "tokenizer/normalizer.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/utf8.h"
#include "tokenizer/definition.h"
#include "tokenizer/scanner.h"
#include "tokenizer/unicode.h"

namespace feedmill {
namespace {

constexpr uint8_t kLeadOfFirstMark = 0xCC;  // NFC leaves everything below U+0300 alone.

// The offset of the next character at which NFC could act, or the text's size.
size_t find_unstable(std::string_view text, size_t offset) {
  const Unicode& unicode = Unicode::tables();
  while (offset < text.size()) {
    offset += find_byte_from(text.substr(offset), kLeadOfFirstMark);
    while (offset < text.size() && static_cast<uint8_t>(text[offset]) >= kLeadOfFirstMark) {
      const Character character = decode_character(&text[offset]);
      if (unicode.is_nfc_unstable(character.code)) return offset;
      offset += character.size;
    }
  }
  return text.size();
}

// The steps of NFC are called one by one, as utf8proc's own sort is quadratic in a run of marks.
void append_composed(std::string_view cluster, TextBuffer& out) {
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  thread_local std::vector<utf8proc_int32_t> codes;
  codes.clear();
  for (size_t offset = 0; offset < cluster.size();) {
    const Character character = decode_character(&cluster[offset]);
    std::array<utf8proc_int32_t, 4> parts{};
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character.code),
                                               parts.data(), parts.size(), kOptions, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    offset += character.size;
  }
  const auto combining_class = [](auto code) {
    return utf8proc_get_property(code)->combining_class;
  };
  for (auto run = codes.begin(); run != codes.end();) {
    const auto starter = std::ranges::find(run, codes.end(), 0, combining_class);
    if (starter - run > 1) std::ranges::stable_sort(run, starter, {}, combining_class);
    run = starter == codes.end() ? starter : starter + 1;
  }
  const auto count = static_cast<utf8proc_ssize_t>(codes.size());
  codes.push_back(0);  // Room for the terminator that is written.
  const auto size = static_cast<size_t>(utf8proc_reencode(codes.data(), count, kOptions));
  out.append({reinterpret_cast<const char*>(codes.data()), size});
}

// utf8proc knows a newer Unicode than `tokenizers`, so it sees only characters that both know.
// On those the two agree, since normal forms never change between versions.
std::string_view compose(std::string_view text, TextBuffer& out) {
  size_t cluster = find_unstable(text, 0);
  if (cluster == text.size()) return text;
  out.clear();
  size_t copied = 0;
  while (cluster < text.size()) {
    size_t cluster_end = cluster;
    while (cluster_end < text.size()) {
      const Character character = decode_character(&text[cluster_end]);
      if (!Unicode::tables().is_nfc_unstable(character.code)) break;
      cluster_end += character.size;
    }
    if (cluster > 0) {
      const Character before = decode_previous_character(&text[cluster]);
      if (Unicode::is_nfc_base(before.code)) cluster -= before.size;
    }
    out.append(text.substr(copied, cluster - copied));
    append_composed(text.substr(cluster, cluster_end - cluster), out);
    copied = cluster_end;
    cluster = find_unstable(text, cluster_end);
  }
  out.append(text.substr(copied));
  return {out.begin(), out.end()};
}

}  // namespace

Normalizer::Normalizer(const Definition& tokenizer) {
  for_each_step(optional_field(tokenizer, "normalizer"), "normalizers", [&](Definition step) {
    if (type_of(step) != "NFC") fail_unsupported("normalizer", type_of(step));
    composes_ = true;
  });
}

std::string_view Normalizer::apply(std::string_view text, TextBuffer& scratch) const {
  return composes_ ? compose(text, scratch) : text;
}

bool Normalizer::is_inert(char32_t code) const {
  return !composes_ || !Unicode::tables().is_nfc_unstable(code);
}

}  // namespace feedmill
