#pragma once

#include <stdexcept>
#include <string>

namespace feedmill {

enum class ErrorKind {
  kInvalidArgument,  ///< An argument has a value that cannot be used.
  kBadData,          ///< A file's content is damaged, or not what its format promises.
  kNotFound,         ///< A file or folder does not exist.
  kOutOfRange,       ///< A row number lies outside the dataset.
  kUnsupported,      ///< The input is valid, but needs something that feedmill lacks.
  kType,             ///< A value is of a type that cannot be used.
  kKey,              ///< A name is not among those that there are.
  kPermission,       ///< An operation is not allowed on this file.
  kIo,               ///< The operating system refused an operation.
};

/// Every failure that a caller's input or environment can cause. The message is written for the
/// user, and names the file and line where there is one.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace feedmill
