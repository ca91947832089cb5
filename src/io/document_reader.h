#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/memory.h"
#include "feedmill/documents.h"
#include "io/data_files.h"

namespace feedmill {

/// A stretch of a file that can be parsed by itself. Where chunks end depends on the file alone.
struct Chunk {
  TextBuffer bytes;
  /// Where it starts in the file, in a unit of its reader's choice.
  uint64_t position = 0;
  /// The share of the file's size that it accounts for.
  uint64_t file_bytes = 0;
  /// Whether its last document goes on in the next chunk.
  bool is_open = false;
};

/// The size at which to end a chunk that starts `offset` bytes into its file: small at first, so
/// that small files are shared among threads, then larger, so that large files have few chunks.
constexpr size_t chunk_size_at(uint64_t offset) {
  return std::clamp<uint64_t>(offset / 64, 256 * kKiB, 4 * kMiB);
}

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
