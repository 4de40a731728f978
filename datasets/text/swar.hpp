// Operations on the eight bytes of a word at once, with the first byte in the lowest bits.
#pragma once

#include <cstdint>
#include <cstring>

namespace hopgrad::swar {

constexpr std::uint64_t repeat_byte(char byte) { return 0x0101010101010101U * std::uint8_t(byte); }

inline std::uint64_t load_word(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The top bit of each byte of `word` that equals `byte`.
constexpr std::uint64_t match_bytes(std::uint64_t word, char byte) {
  word ^= repeat_byte(byte);
  return ~(((word & repeat_byte(0x7F)) + repeat_byte(0x7F)) | word | repeat_byte(0x7F));
}

// Whether every byte is below 10.
constexpr bool are_digit_values(std::uint64_t word) {
  return (((word + repeat_byte(0x76)) | word) & ~repeat_byte(0x7F)) == 0;
}

// The number whose decimal digits are the bytes. Each step joins neighbouring groups.
constexpr std::uint64_t combine_digits(std::uint64_t word) {
  word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FFU;
  word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFFU;
  return (word * 10000 + (word >> 32U)) & 0xFFFFFFFFU;
}

}  // namespace hopgrad::swar
