#include "io/byte_source.h"

#include "base/bytes.h"
#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kReadSize = 128 * kKiB;  // Stays in the CPU's cache from the read to the hash.

}  // namespace

size_t FileSource::read(std::span<char> out) {
  check_cancelled();
  const size_t count = file_->read_at(position_, out.first(std::min(out.size(), kReadSize)));
  hasher_.update({out.data(), count});
  position_ += count;
  return count;
}

std::string FileSource::peek(size_t size) const {
  std::string start(size, '\0');
  start.resize(file_->read_at(0, start));
  return start;
}

Digest FileSource::finish() {
  char rest[32 * kKiB];
  while (read(rest) > 0) {
  }
  return hasher_.digest();
}

std::span<char> InputWindow::fill(size_t wanted) {
  while (buffer_.size() - start_ < wanted) {
    if (start_ > 0) buffer_.set_end(std::copy(&buffer_[start_], buffer_.end(), buffer_.begin()));
    start_ = 0;
    const size_t count = source_.read({buffer_.make_room(kReadSize), kReadSize});
    if (count == 0) break;
    buffer_.resize(buffer_.size() + count);
  }
  return {buffer_.begin() + start_, buffer_.end()};
}

}  // namespace feedmill
