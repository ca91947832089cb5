#include "store/record.h"

#include "base/hash.h"
#include "feedmill/error.h"

namespace feedmill {

std::unique_ptr<StagedFile> RecordWriter::stage(const Path& path) const {
  const Digest checksum = hash_bytes(bytes_);
  file_system().create_folders(path.parent_path());
  auto file = std::make_unique<StagedFile>(path);
  file->append(bytes_);
  file->append(bytes_of(std::span(&checksum, 1)));
  return file;
}

std::optional<RecordReader> RecordReader::open(const Path& path) {
  if (!file_system().status(path)) return std::nullopt;
  std::string bytes;
  try {
    bytes = read_file(path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;  // Else it was pruned just now.
  }
  if (bytes.size() < sizeof(Digest)) return std::nullopt;
  const size_t size = bytes.size() - sizeof(Digest);
  if (hash_bytes({bytes.data(), size}) != load<Digest>(&bytes[size])) return std::nullopt;
  bytes.resize(size);
  return RecordReader(std::move(bytes));
}

std::string_view RecordReader::next_bytes() {
  if (bytes_.size() - position_ < sizeof(uint64_t)) return {};
  const std::string_view bytes = std::string_view(bytes_).substr(
      position_ + sizeof(uint64_t), load<uint64_t>(&bytes_[position_]));
  position_ += sizeof(uint64_t) + bytes.size();
  return bytes;
}

}  // namespace feedmill
