#include "engine/dot.hpp"

#include <fmt/core.h>

#include "engine/print.hpp"
#include "engine/statistics.hpp"

namespace hopgrad {
namespace {

// Escapes `text` for a quoted, left-justified label, in which Graphviz also expands entities.
std::string escape_text(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '\n') {
      out += "\\l";
    } else if (c == '&') {
      out += "&amp;";
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return out;
}

std::string format_tensor(std::string_view title, const Tensor& tensor) {
  constexpr Size kMaxElements = 12;
  if (!tensor.defined()) return "";
  if (tensor.size() > kMaxElements || tensor.get_column_count() > 4) {
    return fmt::format("|{}| {:.3g}\n", title, compute_statistics(tensor).norm);
  }
  return fmt::format("{}{}{}\n", title, tensor.get_row_count() == 1 ? " " : "\n",
                     to_string(tensor, 3));
}

std::string format_node(std::size_t index, const TraceNode& node) {
  const Shape& shape = node.value.shape();
  const std::string title = node.name.empty() ? node.op
                            : node.is_leaf()  ? node.name
                                              : node.name + " = " + node.op;
  const std::string label =
      fmt::format("{} {}\n{}{}", title, shape.rank() > 0 ? shape.to_string() : "",
                  format_tensor("value", node.value), format_tensor("gradient", node.gradient));
  const char* colour = node.op == "parameter"    ? "#ffe8b3"
                       : node.gradient.defined() ? "#dbeafe"
                                                 : "#eeeeee";
  return fmt::format("n{} [label=\"{}\", fillcolor=\"{}\"];", index, escape_text(label), colour);
}

}  // namespace

std::string to_dot(const Trace& trace) {
  std::string dot =
      "digraph tape {\n"
      "graph [fontname=\"Helvetica\", color=\"#9ca3af\", style=rounded, labeljust=l, "
      "ranksep=0.3];\n"
      "node [shape=box, style=\"rounded,filled\", fontname=\"monospace\", fontsize=10, "
      "color=\"#6b7280\"];\n";
  std::map<std::string, std::size_t> clusters;
  for (std::size_t i = 0; i < trace.nodes().size(); ++i) {
    const TraceNode& node = trace.nodes()[i];
    // Graphviz merges clusters with the same name, so each node can open and close its own.
    std::string closing;
    for (std::size_t start = 0; start < node.scope.size(); closing += " }") {
      const std::size_t end = std::min(node.scope.find('/', start), node.scope.size());
      const auto cluster = clusters.emplace(node.scope.substr(0, end), clusters.size()).first;
      dot += fmt::format("subgraph cluster{} {{ label=\"{}\"; ", cluster->second,
                         escape_text(node.scope.substr(start, end - start)));
      start = end + 1;
    }
    dot += fmt::format("{}{}\n", format_node(i, node), closing);
    for (const std::size_t input : node.inputs) {
      const bool has_gradient = node.gradient.defined() && trace.nodes()[input].gradient.defined();
      dot += fmt::format("n{} -> n{}{};\n", input, i, has_gradient ? "" : " [style=dashed]");
    }
  }
  return dot + "}\n";
}

}  // namespace hopgrad
