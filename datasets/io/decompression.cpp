#include "datasets/io/decompression.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>

#include "datasets/io/memory.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

constexpr std::uintmax_t kUncheckedByteCount = 64U << 20U;

// Deflate shrinks zeros by about 1,000, and a sparse graph's dense adjacency matrix nearly as much.
bool is_nearly_constant(std::uintmax_t byte_count, std::uintmax_t compressed_byte_count) {
  return byte_count / 500 > compressed_byte_count;
}

void check_against_memory(std::uintmax_t byte_count, std::uintmax_t compressed_byte_count,
                          double available_memory) {
  const double limit = std::max(
      double(kUncheckedByteCount),
      is_nearly_constant(byte_count, compressed_byte_count)
          ? std::max(available_memory / 32, std::min(available_memory / 4, 256.0 * (1 << 20)))
          : available_memory / 2);
  if (double(byte_count) <= limit) return;
  throw Error(fmt::format(
      "it decompresses beyond the limit of {} that follows from the available memory, {}; if "
      "that size is right, store it uncompressed, or as a sparse matrix",
      format_bytes(limit), format_bytes(available_memory)));
}

}  // namespace

void check_decompressed_size(std::uintmax_t byte_count, std::uintmax_t compressed_byte_count) {
  if (byte_count <= kUncheckedByteCount) return;
  check_against_memory(byte_count, compressed_byte_count, get_available_memory());
}

std::string_view Decompressor::decompress_stream(std::string_view input,
                                                 const ChunkCallback& on_chunk) {
  constexpr int kGzipOrZlibHeader = 32;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzipOrZlibHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  const std::string_view whole_input = input;
  Decompressor dry_run = *this;
  std::array<char, 1 << 16> chunk{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    const auto input_size = uInt(std::min<std::size_t>(input.size(), UINT_MAX));
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream.avail_in = input_size;
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error("its compressed data is corrupt or truncated");
    }
    const std::string_view output(chunk.data(), chunk.size() - stream.avail_out);
    input.remove_prefix(input_size - stream.avail_in);
    byte_count_ += output.size();
    compressed_byte_count_ += input_size - stream.avail_in;
    if (byte_count_ > kUncheckedByteCount) {
      if (!available_memory_) available_memory_ = get_available_memory();
      check_against_memory(byte_count_, compressed_byte_count_, *available_memory_);
      if (!is_measured_ && is_nearly_constant(byte_count_, compressed_byte_count_)) {
        is_measured_ = dry_run.is_measured_ = true;
        std::string_view rest = whole_input;
        do {
          rest = dry_run.decompress_stream(rest, [](std::string_view) {});
        } while (rest.starts_with("\x1F\x8B"));  // another gzip member
      }
    }
    on_chunk(output);
  }
  return input;
}

}  // namespace hopgrad
