#pragma once

#include <stdexcept>

namespace hopgrad {

// The library's exception. The message starts with the name of the op or file.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The arguments are invalid, regardless of the data.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace hopgrad
