#include "io/chunked_text_reader.h"
#include "io/text_records.h"

namespace feedmill {
namespace {

class TextReader final : public ChunkedTextReader {
 public:
  using ChunkedTextReader::ChunkedTextReader;

 private:
  SampleBy sample_by() const { return context().options.sample_by; }

  std::optional<Cut> find_cut(std::string_view text, size_t earliest) override {
    if (const auto end = find_last_document_end(text, earliest, sample_by()))
      return Cut{*end, false};
    if (const auto cut = context().find_cut(text, earliest)) return Cut{*cut, true};
    return std::nullopt;
  }

  void parse_text(const Chunk& chunk, std::string_view text, const Sink& sink) const override {
    text = for_each_ended_document(text, sample_by(),
                                   [&](std::string_view document) { sink(document, true); });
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
