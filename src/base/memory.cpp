#include "base/memory.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "base/bytes.h"

namespace feedmill {
namespace {

constexpr size_t kHugePage = 2 * kMiB;
constexpr size_t kSmallestRegion = 64 * kKiB;

char* map_anonymous(size_t size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(data);
}

}  // namespace

Pages::Pages(size_t size) {
  if (size < kHugePage / 4) {
    size_ = round_up(size, kSmallestRegion);
    data_ = map_anonymous(size_);
    return;
  }
  // Huge pages need their own alignment: map one too many and give the ends back.
  size_ = round_up(size, kHugePage);
  char* region = map_anonymous(size_ + kHugePage);
  const size_t lead = -reinterpret_cast<uintptr_t>(region) % kHugePage;
  if (lead > 0) munmap(region, lead);
  munmap(region + lead + size_, kHugePage - lead);
  data_ = region + lead;
#ifdef MADV_HUGEPAGE
  madvise(data_, size_, MADV_HUGEPAGE);
#endif
}

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace feedmill
