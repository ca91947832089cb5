#include "support.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/hash.h"
#include "base/simd.h"

namespace feedmill {
namespace {

constexpr std::string_view kSamples[] = {"s", "T",          "é", "中", "\u0301", "1",
                                         "٣", "\U00011DE0", " ", "\t", "\n",     "\u3000",
                                         "'", "/",          ".", "😀"};
constexpr std::string_view kStrings[] = {"<end>", "'ll",  "'RE",  "ſ",
                                         "\r\n",  "    ", "2024", "=\u0338"};

// As JSON escapes of the characters that stand for the bytes.
std::string spell(std::string_view bytes) {
  const auto is_printable = [](int byte) {
    return (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
  };
  std::string spelling;
  for (const unsigned char byte : bytes) {
    int code = is_printable(byte) ? byte : 0x100;
    for (int lower = 0; lower < byte && code >= 0x100; ++lower) code += is_printable(lower) ? 0 : 1;
    spelling += fmt::format("\\u{:04x}", code);
  }
  return spelling;
}

std::string model_json() {
  std::set<std::string> tokens;
  std::vector<std::string> merges;
  const auto merge = [&](std::string_view left, std::string_view right) {
    tokens.insert(spell(left) + spell(right));
    merges.push_back(fmt::format(R"(["{}", "{}"])", spell(left), spell(right)));
  };
  for (int byte = 0; byte < 256; ++byte)
    tokens.insert(spell(std::string(1, static_cast<char>(byte))));
  for (const std::string_view sample : kSamples) {
    for (size_t size = 1; size < sample.size(); ++size)
      merge(sample.substr(0, size), sample.substr(size, 1));
  }
  for (const std::string_view left : kSamples) {
    for (const std::string_view right : kSamples) merge(left, right);
  }
  std::vector<std::string> entries;
  entries.reserve(tokens.size());
  for (const std::string& token : tokens)
    entries.push_back(fmt::format(R"("{}": {})", token, entries.size()));
  return fmt::format(R"({{"vocab": {{{}}}, "merges": [{}]}})", fmt::join(entries, ","),
                     fmt::join(merges, ","));
}

}  // namespace

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / ("feedmill-" + Digest::random().hex())) {
  std::filesystem::create_directory(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path TemporaryFolder::write(std::string_view name, std::string_view content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

void OnEachSimdTarget::SetUp() { use_simd_target(GetParam()); }

void OnEachSimdTarget::TearDown() { use_simd_target(simd_targets().front()); }

std::span<const std::string_view> sample_characters() { return kSamples; }

std::string random_text(std::mt19937& random, size_t length) {
  std::vector<std::string_view> pieces;
  std::ranges::sample(kSamples, std::back_inserter(pieces), 2 + static_cast<int>(random() % 6),
                      random);
  std::ranges::sample(kStrings, std::back_inserter(pieces), static_cast<int>(random() % 3), random);
  std::string text;
  while (length-- > 0) text += pieces[random() % pieces.size()];
  return text;
}

Tokenizer make_tokenizer(const TokenizerSpec& spec) {
  std::string pattern = spec.plain ? "(?:)" : "";
  for (const char letter : spec.pattern) pattern.append(letter == '\\' ? 2 : 1, letter);
  static const std::string model = model_json();
  const std::string definition = fmt::format(
      R"({{"normalizer": {}, "model": {},
          "pre_tokenizer": {{"type": "Sequence", "pretokenizers": [{}
            {{"type": "Split", "pattern": {{"Regex": "{}"}}, "behavior": "Isolated"}},
            {{"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}}]}},
          "added_tokens": [
            {{"content": "<end>", "special": true, "normalized": false, "single_word": false,
              "lstrip": true, "rstrip": true}},
            {{"content": "s.", "special": false, "normalized": true, "single_word": true,
              "lstrip": false, "rstrip": false}}]}})",
      spec.composes ? R"({"type": "NFC"})" : "null", model,
      spec.isolates_digits ? R"({"type": "Digits", "individual_digits": true},)" : "", pattern);
  return Tokenizer::from_file(TemporaryFolder().write("tokenizer.json", definition));
}

}  // namespace feedmill
