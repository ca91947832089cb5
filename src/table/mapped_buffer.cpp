#include "table/mapped_buffer.h"

namespace feedmill {

MappedBuffer::MappedBuffer(Path path, FileStatus status, std::shared_ptr<const MappedFile> file)
    : Buffer(file->bytes()), path_(std::move(path)), status_(status), file_(std::move(file)) {}

std::shared_ptr<MappedBuffer> MappedBuffer::open(const Path& path) {
  // The status comes first: if the file is replaced in between, it then looks changed.
  const FileStatus status = file_system().status(path).value_or(FileStatus());
  return std::make_shared<MappedBuffer>(std::filesystem::absolute(path), status,
                                        file_system().map(path));
}

const MappedBuffer* MappedBuffer::behind(const arrow::Buffer& buffer) {
  const arrow::Buffer* root = &buffer;
  while (root->parent()) root = root->parent().get();
  return dynamic_cast<const MappedBuffer*>(root);
}

}  // namespace feedmill
