// The parsers that are ours, for the fuzzer and for the seeded mutation tests.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace hopgrad::test {

struct Parser {
  std::string name;
  // Reads the bytes or throws Error. Anything else, such as a broken invariant, is a fault.
  std::function<void(std::string_view)> read;
  std::vector<std::string> samples;  // each of which it reads
};

std::vector<Parser> parsers();

}  // namespace hopgrad::test
