#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace feedmill {

class Pipeline;

/// Turns text into the ids that Hugging Face `tokenizers` gives for the same tokenizer.json.
/// Immutable, cheap to copy, and safe to use from many threads at once.
class Tokenizer {
 public:
  /// Loads a bare tokenizer.json. A component that feedmill lacks is an error that names it.
  static Tokenizer from_file(const std::filesystem::path& path);

  /// Loads the tokenizer.json of a model folder. The configuration files beside it tell which
  /// token ends a text.
  static Tokenizer from_folder(const std::filesystem::path& folder);

  /// The ids of UTF-8 `text`, with no special tokens put around them. A long text uses every core.
  std::vector<int32_t> encode(std::string_view text) const;

  std::optional<int32_t> token_to_id(std::string_view token) const;

  /// One more than the largest id, added tokens included.
  int32_t vocab_size() const;

  /// The id that ends a document: the model's EOS token, else its SEP token, else the tokenizer's
  /// only special token. Empty where none of these can be told.
  std::optional<int32_t> eos_id() const { return eos_id_; }

  /// The compiled definition, for the library's own use.
  const Pipeline& pipeline() const { return *pipeline_; }

 private:
  Tokenizer(std::shared_ptr<const Pipeline> pipeline, std::optional<int32_t> eos_id);

  std::shared_ptr<const Pipeline> pipeline_;
  std::optional<int32_t> eos_id_;
};

}  // namespace feedmill
