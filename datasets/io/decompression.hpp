// Decompression, within limits that stop a small file from filling the memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace hopgrad {

// Throws if `byte_count` exceeds 64 MiB and half of the available memory. Data that is nearly
// constant (over 500 times `compressed_byte_count`) gets 1/32 of the available memory instead, or
// up to 256 MiB within a quarter of it. Call this before allocating `byte_count`.
void check_decompressed_size(std::uintmax_t byte_count, std::uintmax_t compressed_byte_count);

// Decompresses gzip or zlib streams, with the limit of check_decompressed_size on their total.
class Decompressor {
 public:
  using ChunkCallback = std::function<void(std::string_view)>;

  // Passes the content of the stream at the start of `input` to `on_chunk`. Returns what follows
  // that stream. Nearly constant data is measured first, so that `on_chunk` receives at most 64 MiB
  // of a decompression bomb.
  std::string_view decompress_stream(std::string_view input, const ChunkCallback& on_chunk);

 private:
  std::uintmax_t byte_count_ = 0, compressed_byte_count_ = 0;
  std::optional<double> available_memory_;  // when the total first needed a check
  bool is_measured_ = false;
};

}  // namespace hopgrad
