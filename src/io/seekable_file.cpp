#include "io/seekable_file.h"

#include "base/bytes.h"
#include "io/arrow_streams.h"
#include "io/decompress.h"

namespace feedmill {

SeekableFile::SeekableFile(const Path& path, const std::function<Path()>& scratch_folder)
    : path_(path) {
  FileSource source(path);
  const std::unique_ptr<ByteSource> content = open_decompressor(source, path);
  if (!content) return;
  unpacked_ = std::make_unique<StagedFile>(scratch_folder() / "unpacked");
  std::string part(256 * kKiB, '\0');
  while (const size_t count = content->read(part)) unpacked_->append({part.data(), count});
  unpacked_->finish();
  path_ = unpacked_->staging_path();
}

std::shared_ptr<arrow::io::RandomAccessFile> SeekableFile::open() const {
  return open_for_arrow(path_);
}

}  // namespace feedmill
