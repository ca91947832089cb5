#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "base/staged_file.h"

// The cache's small files: arrays of plain values, then a checksum. Nothing in them is precious,
// so one that is damaged reads as absent and is made again.

namespace feedmill {

template <class T>
concept Plain = std::has_unique_object_representations_v<T>;

class RecordWriter {
 public:
  template <Plain T>
  RecordWriter& add(std::span<const T> values) {
    const uint64_t size = values.size_bytes();
    bytes_.append(bytes_of(std::span(&size, 1))).append(bytes_of(values));
    return *this;
  }

  /// Atomically, and making the folder if need be.
  void save(const Path& path) const { stage(path)->publish(); }
  /// Returns false if the file exists.
  bool save_if_absent(const Path& path) const { return stage(path)->publish_if_absent(); }

 private:
  std::unique_ptr<StagedFile> stage(const Path& path) const;

  std::string bytes_;
};

class RecordReader {
 public:
  /// Empty if the file is missing or damaged.
  static std::optional<RecordReader> open(const Path& path);

  template <Plain T>
  std::vector<T> next() {
    const std::string_view bytes = next_bytes();
    std::vector<T> values(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
  }
  std::string next_text() { return std::string(next_bytes()); }

 private:
  explicit RecordReader(std::string bytes) : bytes_(std::move(bytes)) {}
  std::string_view next_bytes();

  std::string bytes_;
  size_t position_ = 0;
};

}  // namespace feedmill
