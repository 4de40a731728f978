#include "datasets/formats/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "datasets/io/decompression.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

template <class T>
T load_value(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::uint64_t decode_unsigned(std::string_view bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

std::int64_t decode_signed(std::string_view bytes) {
  const std::size_t unused_bit_count = 64 - 8 * bytes.size();
  return std::int64_t(decode_unsigned(bytes) << unused_bit_count) >> unused_bit_count;
}

double decode_half(std::string_view bytes) {
  const auto bits = load_value<std::uint16_t>(bytes);
  const int exponent = bits >> 10U & 31U;
  const int fraction = bits & 1023U;
  const double magnitude =
      exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                     : std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >> 15U == 1 ? -magnitude : magnitude;
}

// 0 for months and years, which have no fixed length.
double parse_ticks_per_day(std::string_view type) {
  for (const auto& [unit, tick_count] :
       {std::pair("[D]", 1.0), std::pair("[h]", 24.0), std::pair("[m]", 1440.0),
        std::pair("[s]", 864e2), std::pair("[ms]", 864e5), std::pair("[us]", 864e8),
        std::pair("[ns]", 864e11)}) {
    if (type.ends_with(unit)) return tick_count;
  }
  return 0;
}

}  // namespace

Array::Array(std::string_view type, Size row_count, Size column_count, bool is_column_major,
             std::string bytes)
    : row_count_(row_count),
      column_count_(column_count),
      is_column_major_(is_column_major),
      bytes_(std::move(bytes)) {
  if (type.starts_with("|O")) {
    throw UnsupportedArrayError(
        "it holds Python objects, which are never unpickled; save it with astype(str) or "
        "astype(float)");
  }
  std::uint16_t width = 0;
  if (type.size() > 2 && (type[0] == '<' || type[0] == '>' || type[0] == '|')) {
    kind_ = type[1];
    std::from_chars(type.data() + 2, type.data() + type.size(), width);
  }
  element_size_ = Size(width) * (kind_ == 'U' ? 4 : 1);
  if (kind_ == 'M') ticks_per_day_ = parse_ticks_per_day(type);
  const bool is_numeric = (kind_ == 'b' || kind_ == 'i' || kind_ == 'u' ||
                           (kind_ == 'f' && width > 1) || ticks_per_day_ > 0) &&
                          (width == 1 || width == 2 || width == 4 || width == 8);
  if (width == 0 || !(is_numeric || has_strings())) {
    throw UnsupportedArrayError(
        fmt::format("its type {:?} is not a real, datetime or string type", type));
  }
  if (std::min(row_count, column_count) < 0 || std::max(row_count, column_count) > kMaxIndex ||
      std::ssize(bytes_) % element_size_ != 0 || std::ssize(bytes_) / element_size_ != size()) {
    throw Error(fmt::format("it claims {} rows of {} elements, but has {} bytes of data", row_count,
                            column_count, bytes_.size()));
  }
  if (type[0] == '>' && kind_ != 'S') {
    const Size word_size = kind_ == 'U' ? 4 : element_size_;
    for (auto word = bytes_.begin(); word != bytes_.end(); word += word_size) {
      std::reverse(word, word + word_size);
    }
  }
}

Array::Array(const std::vector<std::string>& strings)
    : kind_('S'), row_count_(std::ssize(strings)), column_count_(1), is_column_major_(false) {
  Size total_size = 0;
  for (const std::string& string : strings) {
    element_size_ = std::max(element_size_, std::ssize(string));
    total_size += std::ssize(string);
  }
  check_decompressed_size(row_count_ * element_size_, total_size);
  bytes_.resize(row_count_ * element_size_);
  for (Size i = 0; i < row_count_; ++i) strings[i].copy(&bytes_[i * element_size_], element_size_);
}

void Array::transpose() {
  std::swap(row_count_, column_count_);
  is_column_major_ = !is_column_major_;
}

std::string_view Array::get_bytes(Size i) const {
  const Size position = is_column_major_ ? i % column_count_ * row_count_ + i / column_count_ : i;
  return {bytes_.data() + position * element_size_, std::size_t(element_size_)};
}

double Array::get_number(Size i) const {
  const std::string_view bytes = get_bytes(i);
  if (kind_ == 'f') {
    return bytes.size() == 4   ? load_value<float>(bytes)
           : bytes.size() == 8 ? load_value<double>(bytes)
                               : decode_half(bytes);
  }
  if (has_strings()) throw Error("expected a numeric array, found strings");
  if (kind_ == 'M') {
    const std::int64_t ticks = decode_signed(bytes);
    if (ticks == INT64_MIN) return NAN;  // NumPy's NaT
    return ticks_per_day_ > 864e2 ? double(ticks) / (ticks_per_day_ / 864e2)
                                  : double(ticks) * (864e2 / ticks_per_day_);
  }
  return kind_ == 'i' ? double(decode_signed(bytes)) : double(decode_unsigned(bytes));
}

Index Array::get_index(Size i) const {
  const double value = get_number(i);
  if (!(value >= 0 && value <= kMaxIndex) || value != std::floor(value)) {
    throw Error(fmt::format("expected a row or column index, found {}", value));
  }
  return Index(value);
}

std::string Array::get_string(Size i) const {
  const std::string_view bytes = get_bytes(i);
  if (kind_ == 'f' || kind_ == 'M') return fmt::format("{}", get_number(i));
  if (kind_ == 'i') return std::to_string(decode_signed(bytes));
  if (!has_strings()) return std::to_string(decode_unsigned(bytes));
  std::string text(kind_ == 'S' ? bytes.substr(0, bytes.find('\0')) : "");
  for (std::size_t offset = 0; kind_ == 'U' && offset < bytes.size(); offset += 4) {
    text += encode_utf8(load_value<std::uint32_t>(bytes.substr(offset)));
  }
  if (!is_utf8(text)) throw Error("it holds a string that is not UTF-8");
  return text;
}

std::vector<float> Array::values() const {
  std::vector<float> values(size());
  if (kind_ == 'f' && element_size_ == 4 && !is_column_major_) {
    std::copy(bytes_.begin(), bytes_.end(), reinterpret_cast<char*>(values.data()));
  } else {
    for (Size i = 0; i < size(); ++i) values[i] = float(get_number(i));
  }
  return values;
}

}  // namespace hopgrad
