// Splits text into records of fields.
#pragma once

#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/error.hpp"
#include "kernels/functor.hpp"

namespace hopgrad {

// A block of records. Unquoted fields point into the text.
class Records {
 public:
  static constexpr std::size_t kPaddingBytes = 8;  // readable after each field

  Records() = default;
  Records(Records&&) noexcept = default;
  Records& operator=(Records&&) noexcept = default;

  Size size() const { return std::ssize(lines_); }
  Size line(Size record) const { return lines_[record]; }
  Size width(Size record) const { return starts_[record + 1] - starts_[record]; }
  std::string_view get_field(Size record, Size column) const {
    return fields_[starts_[record] + column];
  }
  std::span<const std::string_view> get_fields(Size record) const {
    return std::span(fields_).subspan(starts_[record], width(record));
  }

 private:
  friend class RecordReader;

  std::vector<std::string_view> fields_;  // at least starts_.back()
  std::vector<Size> starts_ = {0}, lines_;
  std::deque<std::string> copies_;
};

class OpenQuoteError : public Error {
 public:
  using Error::Error;
};

struct RecordText {
  std::string_view text;
  char delimiter;  // a space stands for any run of spaces and tabs
  Size first_line = 1;
  std::string_view skipped_line = {};
};

// Calls `visit` with a few hundred records at a time, until it returns false. Blank records and
// comments are skipped.
void for_each_block(const RecordText& source, const std::function<bool(const Records&)>& visit);

// The first block.
Records read_first_records(const RecordText& source);

// Throws "on line N, reason".
[[noreturn]] void throw_at_line(Size line, std::string_view reason);

}  // namespace hopgrad
