#include <fstream>

#include "tests/support/program.hpp"

namespace hopgrad::test {

TEST_CASE("the programs load no library from the directory that they run in") {
  const TemporaryDirectory directory;
  std::ofstream(directory / "libstdc++.so.6") << "not a library";
  for (const std::string name : {"hopgrad", "hopgrad-bench", "hopgrad-gpu-check"}) {
    CAPTURE(name);
    CHECK(run("cd " + quote_path(directory / "") + " && '" HOPGRAD_PROGRAMS "'/" + name + " --help")
              .status == 0);
  }
}

TEST_CASE("the program needs no CUDA library to start") {
  const std::string libraries = run("ldd ./hopgrad").out;
  CHECK_CONTAINS(libraries, "libc.so");
  for (const char* name : {"libcuda", "libcublas", "libcusparse"}) {
    CHECK(libraries.find(name) == std::string::npos);
  }
}

}  // namespace hopgrad::test
