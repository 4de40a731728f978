// The values that PyTorch computed, in tests/expected.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/numbers.hpp"

namespace hopgrad::test {

inline nlohmann::json read_expected(const std::string& name) {
  return nlohmann::json::parse(std::ifstream(HOPGRAD_SOURCES "/tests/expected/" + name + ".json"));
}

inline Csr build_csr(const nlohmann::json& json) { return {json[0], json[1], json[2], json[3]}; }

// Gives the case the record's inputs, and checks its value and gradients against the record's.
inline void check_against(const nlohmann::json& record, const OpTestCase& example,
                          double tolerance) {
  const auto inputs = record.at("inputs").get<std::vector<Numbers>>();
  REQUIRE(inputs.size() == example.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Variable& input = example.inputs[i];
    input.value().copy_from(Tensor::from(inputs[i], input.shape(), input.type()));
  }
  check_close(evaluate(example), record.at("outcome").get<OpResult>(), tolerance);
}

}  // namespace hopgrad::test
