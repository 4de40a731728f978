// libFuzzer's entry points. HOPGRAD_FUZZ names the parser, and the last argument is its corpus.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "kernels/cpu/cpu.hpp"
#include "kernels/error.hpp"
#include "tests/support/parsers.hpp"

namespace {

hopgrad::test::Parser parser;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  hopgrad::cpu::set_threads(1);
  const char* name = std::getenv("HOPGRAD_FUZZ");
  const auto all = hopgrad::test::parsers();
  parser =
      all.at(std::ranges::find(all, name ? name : "", &hopgrad::test::Parser::name) - all.begin());
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (std::size_t i = 0; i < parser.samples.size() && is_directory(corpus); ++i) {
    std::ofstream(corpus / std::to_string(i), std::ios::binary) << parser.samples[i];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    parser.read({reinterpret_cast<const char*>(bytes), size});
  } catch (const hopgrad::Error&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
