// A page of figures and charts, as one HTML file that needs no network. page.js draws the cards
// from their JSON, and sets all text as text.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace hopgrad::report {

using Json = nlohmann::ordered_json;
using Strings = std::vector<std::string>;

struct Heading {
  std::string title, caption = {};
  bool wide = false;
};

struct Axis {
  std::string title;
  enum class Scale { linear, log, fraction } scale = Scale::linear;
};

struct Series {
  std::string name;
  std::vector<double> x = {}, y = {};
  Strings point_labels = {};  // with these, the points are not joined by a line
};

struct Marker {
  double x;
  std::string label;
};

struct Row {
  std::string name;
  std::vector<double> values;
};

struct ScatterPoint {
  float x, y;
  std::size_t group;
  std::string id, detail;
};

class Page {
 public:
  Page(const std::string& title, const std::string& subtitle);

  void add_figure(const std::string& label, const std::string& value, const std::string& note = "");
  void add_key_value_table(const Heading& heading, const Json& object);

  // The values from `first_fraction` on lie between 0 and 1, and get bars.
  void add_table(const Heading& heading, const Strings& header, const std::vector<Row>& rows,
                 int first_fraction);
  void add_lines(const Heading& heading, const Axis& x, const Axis& y,
                 const std::vector<Series>& series, const std::optional<Marker>& marker = {});
  void add_confusion(const Heading& heading, const std::vector<Row>& rows);
  void add_stacked_bars(const Heading& heading, const Strings& segments,
                        const std::vector<Row>& rows);

  // A point whose group is out of range is grey, and is listed as `other_label`.
  void add_scatter_plot(const Heading& heading, const Strings& groups,
                        const std::string& other_label, const std::vector<ScatterPoint>& points);

  std::string render_html() const;

 private:
  void add_card(const char* kind, const Heading& heading, Json content);

  Json json_;
};

}  // namespace hopgrad::report
