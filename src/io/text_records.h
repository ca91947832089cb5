#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "feedmill/documents.h"

// Finding the lines or paragraphs of a text.

namespace feedmill {

/// The last place from `earliest` where the text can be cut between two of its documents.
inline std::optional<size_t> find_last_document_end(std::string_view text, size_t earliest,
                                                    SampleBy sample_by) {
  if (sample_by == SampleBy::kDocument) return std::nullopt;
  const bool by_line = sample_by == SampleBy::kLine;
  earliest -= std::min<size_t>(earliest, 1);
  const size_t found = text.substr(earliest).rfind(by_line ? "\n" : "\n\n");
  if (found == std::string_view::npos) return std::nullopt;
  if (by_line) return earliest + found + 1;
  // Newlines pair off from the start of their run, which is so the one safe place in it.
  const size_t last_letter = text.find_last_not_of('\n', earliest + found);
  if (last_letter == std::string_view::npos) return 2 * ((earliest + found) / 2 + 1);
  return last_letter + 1;
}

/// Calls `visit` for each document that a separator ends, and returns the text after the last.
template <class Visit>
std::string_view for_each_ended_document(std::string_view text, SampleBy sample_by,
                                         const Visit& visit) {
  if (sample_by == SampleBy::kDocument) return text;
  const bool by_line = sample_by == SampleBy::kLine;
  for (size_t end = 0; (end = by_line ? text.find('\n') : text.find("\n\n")) < text.size();) {
    if (by_line || end > 0) visit(text.substr(0, end));
    text.remove_prefix(end + (by_line ? 1 : 2));
  }
  return text;
}

}  // namespace feedmill
