#include "io/chunked_text_reader.h"

namespace feedmill {
namespace {

class TextReader final : public ChunkedTextReader {
 public:
  using ChunkedTextReader::ChunkedTextReader;

 private:
  SampleBy sample_by() const { return context().options.sample_by; }

  std::optional<size_t> find_document_end(std::string_view text, size_t earliest) const {
    if (sample_by() == SampleBy::kDocument) return std::nullopt;
    const bool by_line = sample_by() == SampleBy::kLine;
    earliest -= std::min<size_t>(earliest, 1);
    const size_t found = text.substr(earliest).rfind(by_line ? "\n" : "\n\n");
    if (found == std::string_view::npos) return std::nullopt;
    if (by_line) return earliest + found + 1;
    // Newlines pair off from the start of their run, which is so the one safe place in it.
    const size_t last_letter = text.find_last_not_of('\n', earliest + found);
    if (last_letter == std::string_view::npos) return 2 * ((earliest + found) / 2 + 1);
    return last_letter + 1;
  }

  std::optional<Cut> find_cut(std::string_view text, size_t earliest) const override {
    if (const auto end = find_document_end(text, earliest)) return Cut{*end, false};
    if (const auto cut = context().find_cut(text, earliest)) return Cut{*cut, true};
    return std::nullopt;
  }

  void parse_text(const Chunk& chunk, std::string_view text, const Sink& sink) const override {
    if (sample_by() != SampleBy::kDocument) {
      const bool by_line = sample_by() == SampleBy::kLine;
      const std::string_view separator = by_line ? "\n" : "\n\n";
      for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
        if (by_line || end > 0) sink(text.substr(0, end), true);
        text.remove_prefix(end + separator.size());
      }
    }
    if (!text.empty()) sink(text, !chunk.is_open);
  }
};

}  // namespace

DocumentReaders open_text_documents(const DataFile& file, const ReadContext& context) {
  DocumentReaders readers;
  readers.push_back(std::make_unique<TextReader>(file, context));
  return readers;
}

}  // namespace feedmill
