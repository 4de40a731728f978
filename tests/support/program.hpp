// Runs the project's programs as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

#include "datasets/io/files.hpp"
#include "tests/support/files.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

struct Run {
  int status;
  std::string out, err;
};

// `command` is shell text. It runs in the directory of the built programs.
inline Run run(const std::string& command) {
  const TemporaryDirectory directory;
  const std::string line = "cd '" HOPGRAD_PROGRAMS "' && " + command + " > " +
                           quote_path(directory / "out") + " 2> " + quote_path(directory / "err");
  const int status = std::system(line.c_str());
  return {WEXITSTATUS(status), read_file(directory / "out", 1 << 20),
          read_file(directory / "err", 1 << 20)};
}

inline nlohmann::json run_for_json(const std::string& arguments) {
  const Run result = run("./hopgrad " + arguments + " --json --quiet");
  REQUIRE_MESSAGE(result.status == 0, result.err);
  nlohmann::json json = nlohmann::json::parse(result.out);
  std::string warnings;
  for (const std::string message : json.at("warnings")) warnings += "warning: " + message + "\n";
  CHECK(result.err == warnings);
  return json;
}

inline std::string read_output(const std::filesystem::path& path) {
  return read_file(path, 1 << 24);
}

inline void check_command_fails(const std::string& arguments, int status,
                                const std::string& cause) {
  CAPTURE(arguments);
  const Run result = run("./hopgrad " + arguments);
  CHECK(result.status == status);
  CHECK(result.out.empty());
  CHECK_CONTAINS(result.err, cause);
}

}  // namespace hopgrad::test
