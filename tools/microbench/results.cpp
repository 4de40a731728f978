#include "tools/microbench/results.hpp"

#include <fmt/format.h>

#include "datasets/io/memory.hpp"

namespace hopgrad::microbench {
namespace {

constexpr auto kRow = "{:<16}{:<8}{:<11}{:>8}{:>6} {:>9}{:>9}{:>8}{:>8}{:>8}{:>9}{:>10}\n";

Work compute_total_work(const Measurement& m) {
  return {m.forward.bytes + m.backward.bytes, m.forward.flops + m.backward.flops};
}

double compute_roofline_fraction(const Measurement& m) {
  const RooflineLimits& limits = m.back_end->limits;
  return (limits.estimate_seconds(m.forward, m.footprint) +
          limits.estimate_seconds(m.backward, m.footprint)) /
         m.times.get_total();
}

std::string format_label(const Measurement& m) {
  return fmt::format("{}, {} {} nodes, width {}", m.kernel, m.nodes, m.graph, m.width);
}

}  // namespace

std::string format_back_end(const BackEnd& back_end) {
  const auto fastest = std::ranges::max(back_end.limits.get_bandwidths(), {},
                                        &RooflineLimits::Bandwidth::bytes_per_second);
  const auto largest = back_end.limits.get_bandwidths().back();
  return fmt::format(
      "{}: plain loops move {:.1f} GB/s over {} and {:.1f} over {}; GEMM does {:.0f} GFLOP/s\n",
      back_end.name, largest.bytes_per_second / 1e9, format_bytes(largest.footprint),
      fastest.bytes_per_second / 1e9, format_bytes(fastest.footprint),
      back_end.limits.get_flops() / 1e9);
}

std::string format_table_header() {
  return fmt::format(fmt::runtime(kRow), "Kernel", "On", "Graph", "Nodes", "Width", "Fwd ms",
                     "Bwd ms", "GB/s", "GFLOP/s", "Ceiling", "× scalar", "× composed");
}

std::string format_table_row(const Measurement& m) {
  const auto format_number = [](double value, int digits) {
    return value > 0 ? fmt::format("{:.{}f}", value, digits) : "";
  };
  const auto format_speedup = [&](const std::optional<Times>& other) {
    return format_number(other ? other->get_total() / m.times.get_total() : 0, 1);
  };
  const Work work = compute_total_work(m);
  return fmt::format(fmt::runtime(kRow), m.kernel, m.back_end->name, m.graph, m.nodes, m.width,
                     format_number(1e3 * m.times.forward, 3),
                     format_number(1e3 * m.times.backward, 3),
                     format_number(work.bytes / m.times.get_total() / 1e9, 1),
                     format_number(work.flops / m.times.get_total() / 1e9, 1),
                     fmt::format("{:.0f}%", 100 * compute_roofline_fraction(m)),
                     format_speedup(m.scalar), format_speedup(m.unfused));
}

report::Json serialise_result(const BackEnd& back_end) {
  report::Json json = {{"name", back_end.name}, {"gemm_gflops", back_end.limits.get_flops() / 1e9}};
  for (const auto [footprint, rate] : back_end.limits.get_bandwidths()) {
    json["bandwidth"].push_back({{"bytes", footprint}, {"gb_per_second", rate / 1e9}});
  }
  return json;
}

report::Json serialise_result(const Measurement& m) {
  const auto milliseconds = [](const std::optional<Times>& times) {
    return times ? report::Json(1e3 * times->get_total()) : report::Json();
  };
  const Work work = compute_total_work(m);
  return {{"kernel", m.kernel},
          {"back_end", m.back_end->name},
          {"graph", m.graph},
          {"nodes", m.nodes},
          {"pairs", m.pairs},
          {"width", m.width},
          {"heads", m.heads},
          {"forward_ms", 1e3 * m.times.forward},
          {"backward_ms", 1e3 * m.times.backward},
          {"gb_per_second", work.bytes / m.times.get_total() / 1e9},
          {"gflops", work.flops / m.times.get_total() / 1e9},
          {"share_of_ceiling", compute_roofline_fraction(m)},
          {"scalar_ms", milliseconds(m.scalar)},
          {"composed_ms", milliseconds(m.unfused)}};
}

std::string render_roofline(std::span<const BackEnd> back_ends,
                            std::span<const Measurement> measurements) {
  constexpr double kMinIntensity = 0.01;
  constexpr double kMaxIntensity = 100;
  report::Page page("Kernel roofline", "Forward and backward together");
  for (const BackEnd& back_end : back_ends) {
    const RooflineLimits& limits = back_end.limits;
    const auto make_roof = [&](const char* name, RooflineLimits::Bandwidth bandwidth) {
      const double rate = bandwidth.bytes_per_second / 1e9;
      const double top = limits.get_flops() / 1e9;
      const double ridge = std::clamp(top / rate, kMinIntensity, kMaxIntensity);
      return report::Series{
          name, {kMinIntensity, ridge, kMaxIntensity}, {kMinIntensity * rate, top, top}};
    };
    std::vector<report::Series> series = {
        make_roof("Roof in memory", limits.get_bandwidths().back()),
        make_roof("Roof in cache", std::ranges::max(limits.get_bandwidths(), {},
                                                    &RooflineLimits::Bandwidth::bytes_per_second))};
    std::vector<report::Row> rows;
    for (const Measurement& m : measurements) {
      if (m.back_end != &back_end) continue;
      const Work work = compute_total_work(m);
      rows.push_back({format_label(m),
                      {1e3 * m.times.get_total(), work.bytes / m.times.get_total() / 1e9,
                       compute_roofline_fraction(m)}});
      if (work.flops == 0) continue;
      auto curve = std::ranges::find(series, m.kernel, &report::Series::name);
      if (curve == series.end()) curve = series.insert(curve, {m.kernel});
      curve->x.push_back(work.flops / work.bytes);
      curve->y.push_back(work.flops / m.times.get_total() / 1e9);
      curve->point_labels.push_back(format_label(m));
    }
    page.add_figure(
        back_end.name + " memory",
        fmt::format("{:.1f} GB/s", limits.get_bandwidths().back().bytes_per_second / 1e9));
    page.add_figure(back_end.name + " GEMM",
                    fmt::format("{:.0f} GFLOP/s", limits.get_flops() / 1e9));
    constexpr auto kLog = report::Axis::Scale::log;
    page.add_lines(
        {back_end.name, "The kernels that multiply and add. The others only move data.", true},
        {"FLOP per byte", kLog}, {"GFLOP/s", kLog}, series);
    page.add_table({"All kernels on " + back_end.name, "", true},
                   {"Kernel", "ms", "GB/s", "Fraction of the ceiling"}, rows, 2);
  }
  return page.render_html();
}

}  // namespace hopgrad::microbench
