// The measurements as a table, as JSON and as a roofline.
#pragma once

#include <optional>
#include <string>

#include "tools/microbench/timing.hpp"
#include "tools/report/page.hpp"

namespace hopgrad::microbench {

struct BackEnd {
  std::string name;  // an instruction set, or "cuda"
  Device device;
  RooflineLimits limits;
};

struct Measurement {
  std::string kernel, graph;
  const BackEnd* back_end;
  Size nodes, pairs, width, heads;
  Work forward, backward;
  double footprint = 0;
  Times times = {};
  std::optional<Times> scalar = {}, unfused = {};
};

std::string format_back_end(const BackEnd& back_end);
std::string format_table_header();
std::string format_table_row(const Measurement& measurement);

report::Json serialise_result(const BackEnd& back_end);
report::Json serialise_result(const Measurement& measurement);

std::string render_roofline(std::span<const BackEnd> back_ends,
                            std::span<const Measurement> measurements);

}  // namespace hopgrad::microbench
