#include "store/lease.h"

#include <charconv>
#include <map>
#include <mutex>

#include "base/fail.h"
#include "base/process.h"

namespace feedmill {
namespace {

constexpr size_t kFamilyDigits = 16;

struct Temporaries {
  Temporaries() { file_system(); }  // Which so outlives this.
  ~Temporaries() { remove(); }
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;

  void remove() noexcept {
    const std::scoped_lock lock(mutex);
    if (owner != process_id()) return;
    for (const auto& [folder, scope] : scopes) {
      try {
        const Cache cache(folder);
        file_system().remove(lease_path(cache, family_of(scope)));
        for (const std::string& name : file_system().list(cache.section("blobs"))) {
          if (family_of(name) == family_of(scope))
            file_system().remove(cache.section("blobs") / name);
        }
      } catch (...) {  // NOLINT(bugprone-empty-catch): pruning takes what is left.
      }
    }
    scopes.clear();
  }

  std::mutex mutex;
  int64_t owner = 0;
  std::map<Path, Digest> scopes;  // By cache.
};

Temporaries& temporaries() {
  static Temporaries instance;
  return instance;
}

}  // namespace

std::optional<Family> family_of(std::string_view file_name) {
  if (file_name.size() < kFamilyDigits) return std::nullopt;
  uint64_t number = 0;
  const char* end = file_name.data() + kFamilyDigits;
  if (std::from_chars(file_name.data(), end, number, 16).ptr != end) return std::nullopt;
  return Family{number};
}

Path lease_path(const Cache& cache, Family family) {
  return cache.section("leases") / fmt::format("{:016x}", static_cast<uint64_t>(family));
}

Lease::Lease(const Cache& cache, Digest scope) {
  try {
    lock_ = file_system().lease(lease_path(cache, family_of(scope)));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what is there can still be read.
  }
}

Digest temporary_scope(const Cache& cache) {
  Temporaries& all = temporaries();
  const std::scoped_lock lock(all.mutex);
  if (std::exchange(all.owner, process_id()) != process_id()) all.scopes.clear();
  return draw_relative(all.scopes.try_emplace(cache.folder(), Digest::random()).first->second);
}

void remove_temporary_blobs() noexcept { temporaries().remove(); }

}  // namespace feedmill
