// A user's files: accounts of two kinds, whose balance, colour and transfers all hint at the kind.
#pragma once

#include <fmt/format.h>

#include "datasets/io/files.hpp"
#include "engine/random.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {

struct Accounts {
  explicit Accounts(Size count = 120, std::uint64_t seed = 0) {
    Random random(seed, Stream::data);
    for (Size i = 0; i < count; ++i) {
      const Size kind = i % 2;
      const double balance = 1e6 * (double(kind) + random.uniform());
      const bool red = random.draw_integer(4) < 1 + 2 * kind;
      nodes += fmt::format("u{},{:.0f},{},{}\n", i, balance, red ? "red" : "blue",
                           i % 7 == 6  ? ""
                           : kind == 1 ? "high"
                                       : "low");
      for (int edge = 0; edge < 2; ++edge) {
        const Size other = 2 * random.draw_integer(count / 2) + kind;
        edges += fmt::format("u{},u{},{}\n", i, other, 1 + random.draw_integer(9));
      }
    }
  }

  // Writes both files, and returns the flags that name them.
  std::string flags(const TemporaryDirectory& directory) const {
    return fmt::format(" --edges {} --nodes {} ",
                       quote_path(directory.file("transfers.csv", edges)),
                       quote_path(directory.file("accounts.csv", nodes)));
  }

  std::string edges = "from,to,amount\n";
  std::string nodes = "account,balance,colour,risk\n";
};

}  // namespace hopgrad::test
