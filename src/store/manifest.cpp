#include "store/manifest.h"

#include <chrono>

#include "store/record.h"

namespace feedmill {
namespace {

constexpr size_t kLongestShown = 400;

void add_parts(RecordWriter& record, const std::vector<Recipe::Part>& parts) {
  std::vector<Digest> digests;
  digests.reserve(parts.size());
  for (const Recipe::Part& part : parts) digests.push_back(part.digest);
  record.add<Digest>(digests);
  for (const Recipe::Part& part : parts) {
    record.add<char>(part.name).add<char>(std::string_view(part.shown).substr(0, kLongestShown));
  }
}

std::vector<Recipe::Part> next_parts(RecordReader& record) {
  std::vector<Recipe::Part> parts;
  for (const Digest digest : record.next<Digest>()) {
    parts.push_back({record.next_text(), digest, record.next_text()});
  }
  return parts;
}

}  // namespace

Manifest Manifest::of(const Recipe& recipe, Digest scope, Digest source,
                      std::vector<Extent> extents) {
  return {{recipe.key(), scope, source, now_ns()},
          std::move(extents),
          recipe.operation,
          recipe.parts,
          recipe.observed,
          {}};
}

std::optional<Manifest> Manifest::read(const Path& path) {
  std::optional<RecordReader> record = RecordReader::open(path);
  if (!record) return std::nullopt;
  const std::vector<Facts> facts = record->next<Facts>();
  if (facts.size() != 1) return std::nullopt;
  return Manifest{facts.front(),       record->next<Extent>(), record->next_text(),
                  next_parts(*record), next_parts(*record),    next_parts(*record)};
}

bool Manifest::save(const Path& path, bool replace) const {
  RecordWriter record;
  record.add<Facts>({&facts, 1}).add<Extent>(extents).add<char>(operation);
  for (const auto* list : {&parts, &observed, &observed_before}) add_parts(record, *list);
  if (!replace) return record.save_if_absent(path);
  record.save(path);
  return true;
}

int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace feedmill
