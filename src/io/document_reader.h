#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "feedmill/documents.h"
#include "io/chunk.h"
#include "io/data_files.h"

namespace feedmill {

/// Reads the documents of a file or of a part of one. Opens the file only when it is first read.
class DocumentReader {
 public:
  /// Takes padded, valid UTF-8 text, and whether its document ends with it.
  using Sink = std::function<void(std::string_view text, bool ends_document)>;

  virtual ~DocumentReader() = default;

  /// The serial part of reading. Returns whether more may follow; `chunk` may be left empty.
  virtual bool read(Chunk& chunk) = 0;
  /// The parallel part: may run for many chunks at once, and beside read().
  virtual void parse(const Chunk& chunk, const Sink& sink) const = 0;

  /// The identity of the file's content, once one of the file's readers has been read to its end.
  std::optional<Digest> identity;
};

/// Finds the last offset from `earliest` at which the start of a document may be cut.
using DocumentCutter =
    std::function<std::optional<size_t>(std::string_view start, size_t earliest)>;

/// What readers need besides their file. Must outlive them.
struct ReadContext {
  DocumentOptions options;
  DocumentCutter find_cut;
  /// Returns a folder for temporary files.
  std::function<Path()> scratch_folder;
};

using DocumentReaders = std::vector<std::unique_ptr<DocumentReader>>;

/// Readers for the parts of a file, in order; they can be read side by side.
DocumentReaders open_text_documents(const DataFile& file, const ReadContext& context);
DocumentReaders open_json_documents(const DataFile& file, const ReadContext& context);
DocumentReaders open_parquet_documents(const DataFile& file, const ReadContext& context);

}  // namespace feedmill
