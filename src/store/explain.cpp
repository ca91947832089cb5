#include "store/explain.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "base/fail.h"
#include "store/inventory.h"

namespace feedmill {
namespace {

using Change = Explanation::Change;
using Reason = Explanation::Reason;
using Parts = std::vector<Recipe::Part>;

// Takes the parts that have the same `trait` out of both lists, in pairs.
template <class Trait, class Visit>
void pair_off(Parts& before, Parts& after, const Trait& trait, const Visit& visit) {
  std::multimap<decltype(trait(before.front())), size_t> waiting;
  for (size_t index = 0; index < before.size(); ++index)
    waiting.emplace(trait(before[index]), index);
  std::vector<bool> paired(before.size());
  std::erase_if(after, [&](const Recipe::Part& part) {
    const auto match = waiting.lower_bound(trait(part));
    if (match == waiting.end() || match->first != trait(part)) return false;
    visit(before[match->second], part);
    paired[match->second] = true;
    waiting.erase(match);
    return true;
  });
  Parts rest;
  for (size_t index = 0; index < before.size(); ++index) {
    if (!paired[index]) rest.push_back(std::move(before[index]));
  }
  before = std::move(rest);
}

// Many parts may have one name, as the files of a load do.
std::vector<Change> compare(Parts before, Parts after) {
  std::vector<Change> changes;
  const auto changed = [&](const Recipe::Part& old, const Recipe::Part& part) {
    changes.push_back({Change::Kind::kChanged, part.name, old.shown, part.shown});
  };
  pair_off(
      before, after, [](const auto& part) { return std::pair(part.name, part.digest); },
      [](const auto&, const auto&) {});
  pair_off(
      before, after, [](const auto& part) { return std::pair(part.name, part.shown); }, changed);
  pair_off(before, after, [](const auto& part) { return part.name; }, changed);
  for (const auto& part : after)
    changes.push_back({Change::Kind::kAdded, part.name, "", part.shown});
  for (const auto& part : before)
    changes.push_back({Change::Kind::kRemoved, part.name, part.shown, ""});
  return changes;
}

// What stands for an observation means nothing to people.
std::vector<Change> compare_observed(const Parts& before, const Parts& after) {
  std::vector<Change> changes = compare(before, after);
  for (Change& change : changes) change.before = change.after = "";
  return changes;
}

bool is_of_input(const Change& change) { return change.name == "input"; }

// `all` is sorted from the latest.
Explanation explain_one(const Manifest& step, const std::vector<Manifest>& all) {
  Explanation result{step.facts.key.hex(), step.operation, step.facts.created_ns,
                     Reason::kFirst,       std::nullopt,   {}};
  if (step.facts.cause != Manifest::Cause::kNone) {
    result.earlier_id = result.id;
    result.changes = compare_observed(step.observed_before, step.observed);
    result.reason = step.facts.cause == Manifest::Cause::kRequested ? Reason::kRequested
                    : step.facts.cause == Manifest::Cause::kLoss    ? Reason::kLost
                                                                    : Reason::kChanged;
    return result;
  }
  const Manifest* nearest = nullptr;
  for (const Manifest& earlier : all) {
    if (earlier.operation != step.operation || earlier.facts.created_ns >= step.facts.created_ns)
      continue;
    std::vector<Change> changes = compare(earlier.parts, step.parts);
    if (nearest != nullptr && changes.size() >= result.changes.size()) continue;
    nearest = &earlier;
    result.changes = std::move(changes);
  }
  if (nearest == nullptr) return result;
  if (result.changes.empty()) result.changes.push_back({Change::Kind::kReordered, "parts", "", ""});
  for (Change& change : compare_observed(nearest->observed, step.observed))
    result.changes.push_back(std::move(change));
  result.reason = Reason::kChanged;
  result.earlier_id = nearest->facts.key.hex();
  return result;
}

// The step that made this one's input or, where a fingerprint does not tell, the last since
// `earlier_id` that ran on the same source, or that made a source if this one's is new.
const Manifest* step_before(const Manifest& step, const std::string& earlier_id,
                            const std::vector<Manifest>& all) {
  const auto input = std::ranges::find(step.parts, "input", &Recipe::Part::name);
  const auto earlier =
      std::ranges::find(all, earlier_id, [](const Manifest& one) { return one.facts.key.hex(); });
  const Manifest* latest = nullptr;
  for (const Manifest& other : all) {
    if (other.facts.created_ns >= step.facts.created_ns) continue;
    if (input != step.parts.end() && other.facts.key == input->digest) return &other;
    const bool is_related =
        other.facts.source == step.facts.source ||
        (other.facts.source == Digest() && earlier->facts.source != step.facts.source);
    if (latest == nullptr && is_related && other.facts.created_ns > earlier->facts.created_ns)
      latest = &other;
  }
  return latest;
}

}  // namespace

std::vector<Explanation> explain(const Cache& cache, std::string_view id) {
  std::vector<Manifest> all;
  for (const StoredFile& file : list_stored(cache.section("manifests"))) {
    if (file.is_partial() || file.status.kind != FileKind::kRegular) continue;
    if (auto manifest = Manifest::read(file.path)) all.push_back(std::move(*manifest));
  }
  std::ranges::sort(all, std::greater(), [](const Manifest& one) { return one.facts.created_ns; });

  const auto matches = [&](const Manifest& one) { return one.facts.key.hex().starts_with(id); };
  const auto found = std::ranges::find_if(all, matches);
  if (found == all.end()) {
    fail(ErrorKind::kNotFound, "the cache in {} has no finished result{}", cache.folder().string(),
         id.empty() ? "" : fmt::format(" whose id starts with '{}'", id));
  }
  if (!id.empty() && std::ranges::count_if(all, matches) > 1)
    fail(ErrorKind::kInvalidArgument, "several ids start with '{}'; give more of it", id);

  std::vector<Explanation> chain;
  for (const Manifest* step = &*found; step != nullptr;) {
    chain.push_back(explain_one(*step, all));
    step = std::ranges::any_of(chain.back().changes, is_of_input)
               ? step_before(*step, *chain.back().earlier_id, all)
               : nullptr;
  }
  return chain;
}

}  // namespace feedmill
