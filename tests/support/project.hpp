// A user's files in a temporary directory, and the commands that use them.
#pragma once

#include "tests/support/accounts.hpp"
#include "tests/support/program.hpp"

namespace hopgrad::test {

struct Project {
  explicit Project(const Accounts& accounts = Accounts()) : data(accounts.flags(directory)) {}

  std::string train(const std::string& flags) const {
    return "train" + data + "--label risk --out " + quote_path(out) + " " + flags;
  }
  std::string predict(const std::string& name) const {
    return "predict " + quote_path(out / "model.safetensors") + data + "--out " +
           quote_path(directory / name);
  }

  TemporaryDirectory directory;
  std::string data;
  std::filesystem::path out = directory / "run";
};

}  // namespace hopgrad::test
