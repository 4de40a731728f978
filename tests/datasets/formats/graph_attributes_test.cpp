#include "datasets/formats/gml.hpp"
#include "datasets/formats/graphml.hpp"
#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

// "x=1|2 y=|3", for a file with two nodes.
std::string format_node_columns(const ParsedFile& contents) {
  Strings columns;
  for (const Column& column : contents.columns) {
    columns.push_back(fmt::format("{}={}", column.name, fmt::join(column.get_fields(2), "|")));
  }
  return fmt::format("{}", fmt::join(columns, " "));
}

}  // namespace

TEST_CASE("gml: repeated keys and NetworkX's list marker give list fields") {
  const std::string text = R"(graph [
      node [ id 0 x 1 x 2.5 topics "_networkx_list_start" topics "art" tags "a, b" tags "c" ]
      node [ id 1 x 3 x 4 topics "news" topics "sport" tags "d" style [ size 1 ] ] ])";
  const ParsedFile contents = read_gml(text, {});
  CHECK(format_node_columns(contents) ==
        R"(x=[1, 2.5]|[3, 4] topics=[art]|[news, sport] tags=["a, b", c]|[d])");
  CHECK(contents.diagnostics.get_messages() ==
        Strings{"nested attributes are left out: \"style\""});
  CHECK(format_node_columns(read_gml(text, make_version_1_options())) ==
        "x=1|3 topics=_networkx_list_start|news tags=a, b|d");
  CHECK_ERROR(read_gml("graph [ node [ id 0 id 1 ] ]", {}), "the key \"id\" is repeated");
}

TEST_CASE("gml: an edge's own direction overrides the graph's, and its key is no attribute") {
  const Dataset data = read_edges(
      "graph [ multigraph 1 node [ id 1 label \"a\" ] edge [ source 1 target 2 key 0 id 7 ] "
      "edge [ source 2 target 3 key 0 directed 1 ] ]",
      {.id = "id", .direction = Direction::directed}, "a.gml");
  CHECK(format_edges(data) == "2>1 1>2 2>3");
  CHECK(use_of(data, "key") == "none");
  CHECK(use_of(data, "directed") == "none");
}

#ifdef HOPGRAD_GRAPHML
TEST_CASE("graphml: keys of one name are one column") {
  const std::string text =
      "<graphml><key id='i' for='edge' attr.name='weight' attr.type='long'/>"
      "<key id='f' for='edge' attr.name='weight' attr.type='double'/><graph>"
      "<edge source='a' target='b'><data key='f'>0.5</data></edge>"
      "<edge source='b' target='c'><data key='i'>3</data></edge></graph></graphml>";
  CHECK(format_edges(read_edges(text, {}, "a.graphml")) == "a-b:0.5 b-c:3");
  CHECK(format_edges(read_edges(text, make_version_1_options(true), "a.graphml")) == "a-b:1 b-c:3");
}

TEST_CASE("graphml: an undirected edge among directed ones is two arcs with its attributes") {
  const auto make_graph = [](std::string_view graph, std::string_view first,
                             std::string_view second) {
    return fmt::format(
        "<graphml><key id='weight' for='edge'/><graph {}><edge source='a' target='b' {}>"
        "<data key='weight'>2</data></edge><edge source='b' target='c' {}/></graph></graphml>",
        graph, first, second);
  };
  for (const std::string& text : {make_graph("edgedefault='directed'", "directed='false'", ""),
                                  make_graph("edgedefault='undirected'", "", "directed='true'")}) {
    CHECK(read_graphml(text, {}).declared_direction == Direction::directed);
    CHECK(format_edges(read_edges(text, {.direction = Direction::directed}, "a.graphml")) ==
          "b>a:2 a>b:2 b>c:1");
    CHECK(read_graphml(text, make_version_1_options()).edges.size() == 2);
  }
  CHECK(!read_graphml(make_graph("", "", ""), {}).declared_direction);
}

TEST_CASE("graphml: Gephi's colours, positions and sizes are left out") {
  const auto make_graph = [](const Strings& names) {
    std::string keys;
    std::string data;
    for (const std::string& name : names) {
      keys += fmt::format("<key id='{0}' attr.name='{0}' for='node'/>", name);
      data += fmt::format("<data key='{}'>1</data>", name);
    }
    return fmt::format("<graphml>{}<graph><node id='a'>{}</node></graph></graphml>", keys, data);
  };
  const std::string text = make_graph({"age", "r", "g", "b", "x", "y", "size"});
  CHECK(format_node_columns(read_graphml(text, {})) == "age=1|");
  CHECK(format_node_columns(read_graphml(text, {.label = "size"})) == "age=1| size=1|");
  CHECK(read_graphml(text, make_version_1_options()).columns.size() == 7);
  CHECK(read_graphml(make_graph({"x", "y", "size"}), {}).columns.size() == 3);
}

TEST_CASE("graphml: yEd's captions can be the ids, and its groups are flattened") {
  const std::string text =
      "<graphml><key id='d' for='node' yfiles.type='nodegraphics'/><graph>"
      "<node id='n0'><data key='d'><y:ShapeNode><y:NodeLabel>oak<y:LabelModel/></y:NodeLabel>"
      "</y:ShapeNode></data></node><node id='n1'><graph><node id='n1::n0'><data key='d'>"
      "<y:GenericNode><y:NodeLabel>elm</y:NodeLabel></y:GenericNode></data></node></graph></node>"
      "<edge source='n0' target='n1::n0'/></graph></graphml>";
  CHECK(read_graphml(text, {}).columns.empty());
  CHECK(read_edges(text, {}, "a.graphml").ids == Strings{"n0", "n1::n0"});
  CHECK(format_edges(read_edges(text, {.id = "y:NodeLabel"}, "a.graphml")) == "elm-oak");
  CHECK_ERROR(read_edges(text, {.id = "absent"}, "a.graphml"), "\"absent\"");
}
#endif

}  // namespace hopgrad::test
