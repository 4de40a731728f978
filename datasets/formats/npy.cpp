#include "datasets/formats/npy.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstring>

#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// Returns what follows `key` in `header`, which is a Python dictionary.
std::string_view find_value(std::string_view header, std::string_view key) {
  const std::size_t found = header.find(key);
  if (found == std::string_view::npos) throw Error("its header is corrupt");
  return trim_whitespace(header.substr(found + key.size()));
}

std::vector<Size> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) throw Error("its header is corrupt");
  std::vector<Size> shape;
  for (text = text.substr(1, text.find(')') - 1); !(text = trim_whitespace(text, " ,L")).empty();) {
    const auto [stop, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc{}) throw Error("its header is corrupt");
    text.remove_prefix(stop - text.data());
  }
  if (shape.size() > 2) {
    throw UnsupportedArrayError(fmt::format("it has {} dimensions, expected 1 or 2", shape.size()));
  }
  shape.resize(2, 1);
  return shape;
}

std::string make_header(std::span<const Size> shape) {
  constexpr std::size_t kLength = 128 - kMagic.size() - 4;
  return fmt::format("{}\x01{}{}{}{:<{}}\n", kMagic, '\0', char(kLength), '\0',
                     fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : ""),
                     kLength - 1);
}

}  // namespace

std::string make_npy_header(Size row_count, Size column_count) {
  return make_header(std::array{row_count, column_count});
}

std::string to_npy(std::span<const Size> shape, std::span<const float> values) {
  return make_header(shape).append(reinterpret_cast<const char*>(values.data()),
                                   values.size_bytes());
}

Array read_npy(std::string bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < 12 || bytes[6] < 1 || bytes[6] > 3) {
    throw Error("it is not a NumPy file");
  }
  const std::size_t length_bytes = bytes[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 8, length_bytes);
  const std::string header = bytes.substr(8 + length_bytes, length);
  if (header.size() < length) throw Error("it is truncated");
  const std::string_view type = find_value(header, "'descr':");
  if (!type.starts_with('\'')) {
    throw UnsupportedArrayError("it has a structured type; save each field as an array");
  }
  const std::vector<Size> shape = parse_shape(find_value(header, "'shape':"));
  return {type.substr(1, type.find('\'', 1) - 1), shape[0], shape[1],
          find_value(header, "'fortran_order':").starts_with("True"),
          std::move(bytes.erase(0, 8 + length_bytes + length))};
}

}  // namespace hopgrad
