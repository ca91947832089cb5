#include "io/chunked_text_reader.h"
#include "io/text_records.h"

namespace feedmill {
namespace {

class TextReader final : public ChunkedTextReader {
 public:
  TextReader(const DataFile& file, const ReadContext& context)
      : ChunkedTextReader(file, context),
        is_text_by_default_(!context.options.format && !has_text_extension(file.path)) {}

 private:
  SampleBy sample_by() const { return context().options.sample_by; }

  std::optional<Cut> find_cut(std::string_view text, size_t earliest) override {
    if (const auto end = find_last_document_end(text, earliest, sample_by()))
      return Cut{*end, false};
    if (const auto cut = context().find_cut(text, earliest)) return Cut{*cut, true};
    return std::nullopt;
  }

  void parse_text(const Chunk& chunk, std::string_view text, const Sink& sink) const override {
    if (chunk.position == 0 && is_text_by_default_ && text.starts_with("{\"")) {
      fail_at(0,
              "this looks like JSON, but the name does not say so; give format='json' or 'text' "
              "(--format)");
    }
    text = for_each_ended_document(text, sample_by(),
                                   [&](std::string_view document) { sink(document, true); });
    if (!text.empty()) sink(text, !chunk.is_open);
  }

  bool is_text_by_default_;
};

}  // namespace

DocumentReaders open_text_documents(const DataFile& file, const ReadContext& context) {
  DocumentReaders readers;
  readers.push_back(std::make_unique<TextReader>(file, context));
  return readers;
}

}  // namespace feedmill
