#include "engine/ops.hpp"
#include "models/inspection/model_cases.hpp"
#include "tests/support/back_ends.hpp"

namespace hopgrad::test {
namespace {

constexpr double kFloatTolerance = 2e-5;

void check_against_scalar(const std::vector<OpTestCase>& cases, std::string_view prefix = "") {
  const CpuSettings restore;
  for (const OpTestCase& example : cases) {
    if (!example.name.starts_with(prefix)) continue;
    CAPTURE(example.name);
    cpu::set_instruction_set("scalar");
    const OpResult expected = evaluate(example);
    const Numbers without_tape = get_values(example.run());
    on_every_instruction_set([&] {
      check_close(evaluate(example), expected, kFloatTolerance);
      CHECK(distance(get_values(example.run()), without_tape) <= kFloatTolerance);
    });
  }
}

}  // namespace

TEST_CASE("every instruction set matches the scalar runner at unaligned widths") {
  for (const Size width : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 100}) {
    CAPTURE(width);
    check_against_scalar(op_cases({.rows = 5 + width % 13, .width = width}, kFloat32, width));
  }
  check_against_scalar(make_model_cases(kFloat32));
}

TEST_CASE("every instruction set matches the scalar runner where narrow rows share vectors") {
  for (Size width = 1; width <= 33; ++width) {
    CAPTURE(width);
    const std::vector<OpTestCase> cases = op_cases({.rows = 37, .width = width}, kFloat32, width);
    check_against_scalar(cases, "squash");
    check_against_scalar(cases, "row_dots");
  }
}

TEST_CASE("every instruction set matches the scalar runner at unaligned head counts") {
  for (const Size heads : {1, 3, 4, 5, 8, 9, 17}) {
    for (const Size width : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 40}) {
      CAPTURE(heads);
      CAPTURE(width);
      check_against_scalar(op_cases({19, width, heads}, kFloat32), "attention");
    }
  }
}

TEST_CASE("every instruction set matches the scalar runner on products of many blocks") {
  for (const Size width : {3, 7, 20, 70}) {
    check_against_scalar(op_cases({.rows = 1100, .width = width}, kFloat32), "matmul");
    check_against_scalar(op_cases({.rows = 600, .width = width}, kFloat32), "batched_matmul");
  }
}

TEST_CASE("every op is bitwise identical with 1, 2 and 5 threads") {
  const CpuSettings restore;
  for (const CaseSizes sizes : {CaseSizes{1100, 67, 1}, CaseSizes{300, 4, 4}}) {
    for (const OpTestCase& example : op_cases(sizes, kFloat32)) {
      if (example.name.starts_with("composed")) continue;
      CAPTURE(example.name);
      cpu::set_threads(1);
      const OpResult expected = evaluate(example);
      for (const int threads : {2, 5}) {
        cpu::set_threads(threads);
        CHECK(evaluate(example) == expected);
      }
    }
  }
}

TEST_CASE("narrow-row kernels are bitwise identical at any chunk boundary") {
  const CpuSettings restore;
  for (const Size width : {2, 7}) {
    const Tensor x = Random(width, Stream::data).uniform({30'001, width}, -1, 1);
    const auto results = [&] {
      return std::pair(get_values(squash(x)), get_values(row_dots(x, x)));
    };
    cpu::set_threads(1);
    const auto expected = results();
    cpu::set_threads(3);
    CHECK(results() == expected);
  }
}

TEST_CASE("invalid CPU settings are rejected") {
  CHECK_ERROR(cpu::set_threads(0), "at least 1");
  CHECK_ERROR(cpu::set_instruction_set("mmx"), "mmx");
}

}  // namespace hopgrad::test
