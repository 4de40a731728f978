#include "tools/report/page.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

namespace hopgrad::report {
namespace {

// CMake wraps each file in a raw string.
constexpr std::string_view kStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kScript =
#include "page.js.inc"
    ;

// Five digits are all that a chart can show, and keep the file small.
double round_value(double value) {
  return std::strtod(fmt::format("{:.5g}", value).c_str(), nullptr);
}

Json to_json_value(const std::vector<double>& values) {
  Json json = Json::array();
  for (const double value : values) json.push_back(value >= 1e5 ? value : round_value(value));
  return json;
}

Json to_json_value(const std::vector<Row>& rows) {
  Json json = Json::array();
  for (const Row& row : rows) {
    json.push_back({{"name", row.name}, {"values", to_json_value(row.values)}});
  }
  return json;
}

Json to_json_value(const Axis& axis) {
  constexpr std::array kScales = {"linear", "log", "share"};
  return {{"title", axis.title}, {"scale", kScales.at(std::size_t(axis.scale))}};
}

}  // namespace

Page::Page(const std::string& title, const std::string& subtitle)
    : json_({{"title", title},
             {"subtitle", subtitle},
             {"figures", Json::array()},
             {"cards", Json::array()}}) {}

void Page::add_figure(const std::string& label, const std::string& value, const std::string& note) {
  json_["figures"].push_back({{"label", label}, {"value", value}, {"note", note}});
}

void Page::add_card(const char* kind, const Heading& heading, Json content) {
  content.update({{"kind", kind},
                  {"title", heading.title},
                  {"caption", heading.caption},
                  {"wide", heading.wide}});
  json_["cards"].push_back(std::move(content));
}

void Page::add_key_value_table(const Heading& heading, const Json& object) {
  add_card("facts", heading, {{"facts", object}});
}

void Page::add_table(const Heading& heading, const Strings& header, const std::vector<Row>& rows,
                     int first_fraction) {
  add_card("table", heading,
           {{"head", header}, {"rows", to_json_value(rows)}, {"firstShare", first_fraction}});
}

void Page::add_lines(const Heading& heading, const Axis& x, const Axis& y,
                     const std::vector<Series>& series, const std::optional<Marker>& marker) {
  Json card = {{"x", to_json_value(x)}, {"y", to_json_value(y)}, {"series", Json::array()}};
  for (const Series& line : series) {
    card["series"].push_back({{"name", line.name},
                              {"x", to_json_value(line.x)},
                              {"y", to_json_value(line.y)},
                              {"dots", line.point_labels}});
  }
  if (marker) card["marker"] = {{"x", marker->x}, {"label", marker->label}};
  add_card("lines", heading, std::move(card));
}

void Page::add_confusion(const Heading& heading, const std::vector<Row>& rows) {
  add_card("confusion", heading, {{"rows", to_json_value(rows)}});
}

void Page::add_stacked_bars(const Heading& heading, const Strings& segments,
                            const std::vector<Row>& rows) {
  add_card("shares", heading, {{"parts", segments}, {"rows", to_json_value(rows)}});
}

void Page::add_scatter_plot(const Heading& heading, const Strings& groups,
                            const std::string& other_label,
                            const std::vector<ScatterPoint>& points) {
  Json card = {{"groups", groups}, {"rest", other_label}, {"dots", Json::array()}};
  for (const ScatterPoint& point : points) {
    card["dots"].push_back(
        {round_value(point.x), round_value(point.y), point.group, point.id, point.detail});
  }
  add_card("map", heading, std::move(card));
}

std::string Page::render_html() const {
  // Without a "<", nothing in the data can end its element.
  std::string data;
  for (const char c : json_.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    c == '<' ? data += "\\u003c" : data += c;
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>hopgrad report</title>
<style>{}</style>
<body>
<noscript>This report draws its charts with JavaScript. It loads nothing from the network.</noscript>
<script id="data" type="application/json">{}</script>
<script>{}</script>
)",
                     kStyle, data, kScript);
}

}  // namespace hopgrad::report
