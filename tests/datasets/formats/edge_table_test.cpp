#include <zlib.h>

#include "datasets/io/files.hpp"
#include "engine/random.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

std::string parse_edges(const std::string& bytes, const GraphFiles& files = {}) {
  return format_edges(read_edges(bytes, files));
}

std::string compress_gzip(const std::string& text) {
  const TemporaryDirectory directory;
  gzFile file = gzopen((directory / "packed").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return read_file(directory / "packed", 1 << 20);
}

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE("an edge list reads the same however it was saved") {
  for (const std::string& file : Strings{
           "ann,bo\nbo,cy\n", "ann\tbo\r\nbo\tcy", "ann;bo\rbo;cy\r", "ann  bo \n bo\tcy\ncy bo\n",
           "\uFEFFann|bo\nbo|cy\n", "\"ann\",\"bo\"\n\"bo\" , cy\n",
           "Source,Target\nann,bo\nbo,cy\n", "to,from\nann,bo\nbo,cy\n",
           "~id,~from,~to\n1,ann,bo\n2,bo,cy\n", "# Nodes: 3\n# From\tTo\nann\tbo\n\nbo\tcy\n",
           "My friends,\n,\nnode_1,node_2\nann,bo\n,\nbo,cy\n", ",0,1\n0,ann,bo\n1,bo,cy\n",
           "who;whom;years\nann;bo;1,5\nbo;cy;2\n", "bo,cy\ncy,bo\nann,ann\nann,bo\n",
           "FROM,TO\nann,bo\nFROM,TO\nbo,cy\n", "key,sender,receiver\nt1,ann,bo\nt2,bo,cy\n",
           utf16("src\tdst\r\nann\tbo\r\nbo\tcy\r\n"), compress_gzip("ann,bo\nbo,cy\n")}) {
    CAPTURE(file);
    CHECK(parse_edges(file) == "bo-cy bo-ann");
  }
  CHECK(parse_edges("left,right\n10,9\n9,2\n") == "2-9 9-10");
}

TEST_CASE("ids are opaque text") {
  const Dataset data = read_edges(
      "source,target\n007,7\n1e5,NA\nNew York,東京\n#tag,\"a,\"\"b\"\n'=1+1,9223372036854775807\n");
  CHECK(data.ids == Strings{"7", "NA", "007", "1e5", "#tag", "=1+1", "a,\"b", "東京", "New York",
                            "9223372036854775807"});
}

TEST_CASE("a first row that could be a header or an edge needs a flag") {
  const std::string file = "guest,inviter\nann,bo\nbo,cy\n";
  CHECK_ERROR(read_edges(file),
              "on line 1, \"guest\" could be a column's name or an id; set `header=true`");
  CHECK(parse_edges(file, {.edges = "", .layout = {.header = true}}) == "bo-cy bo-ann");
  CHECK(parse_edges(file, {.edges = "", .source = "inviter"}) == "bo-cy bo-ann");
  CHECK(read_edges(file, {.edges = "", .layout = {.header = false}}).graph.get_node_count() == 5);
  CHECK(parse_edges("u1,u22\nu333,u4\n") == "u1-u22 u4-u333");
  CHECK(parse_edges("ann,bo") == "bo-ann");
}

TEST_CASE("an edge list that cannot be read says where and why") {
  CHECK_ERROR(read_edges(""), "edges\": it has no rows");
  CHECK_ERROR(read_edges("source,target\n"), "it has no edges");
  CHECK_ERROR(read_edges("1:2\n2:3\n"), "`delimiter`");
  CHECK_ERROR(read_edges("1,2\n\n2,3\n3\n"), "line 4 has 1 fields, but most lines have 2");
  CHECK_ERROR(read_edges(",2\n2,3\n"), "on line 1, an id is blank");
  CHECK_ERROR(read_edges(",2,0.5\n2,3,1\n"), "on line 1, an id is blank");
  CHECK_CONTAINS(read_edges("ann,\nbo,cy\ncy,bo\n").diagnostics.entries.at(0).message,
                 "lines taken for a title: 1");
  CHECK_ERROR(read_edges("1,2\n2,\n"), "on line 2, an id is blank");
  CHECK_ERROR(read_edges("1,2\n\"2,3\n3,4\n"), "the quote opened on line 2 never closes");
  CHECK_ERROR(read_edges("1,2\n", {.edges = "", .target = "x"}), "no column named \"x\"");
  CHECK_ERROR(read_edges("1,2\n2,Jos\xE9\n"),
              "line 2 is not UTF-8 text; name its encoding with `encoding`");
  CHECK(parse_edges("2,Jos\xE9\n", {.edges = "", .layout = {.encoding = "latin1"}}) == "2-José");
  CHECK_ERROR(read_edges(compress_gzip("1,2\n2,3\n").substr(0, 15)), "truncated");
  CHECK_ERROR(read_graph_files({"/absent/edges"}), "No such file");
  CHECK_ERROR(read_edges("0,5,7\n1,7,9\n2,9,5\n3,5,9\n"), "`source` and `target`");
}

TEST_CASE("repeated edges add up, a reversed one does not, and both are counted") {
  const Dataset data = read_edges("from,to,Weight\na,b,2\nb,a,2\nb,c,1\nb,c,5\nc,c,9\nc,d,0\n");
  CHECK(format_edges(data) == "a-b:2 b-c:6");
  CHECK(data.ids == Strings{"a", "b", "c", "d"});
  const auto [distinct, merged, self_loops, zero_weights] = data.edge_counts;
  CHECK(std::vector{distinct, merged, self_loops, zero_weights} == std::vector<Size>{2, 2, 1, 1});
}

TEST_CASE("only a column named weight is used as one, and a bad weight is an error with its line") {
  const std::string file = "from;to;amount\na;b;1,5\nb;c;2\n";
  CHECK(parse_edges(file) == "a-b b-c");
  CHECK_CONTAINS(format_diagnostics(read_edges(file)),
                 "columns \"amount\"; `weight` could name one");
  CHECK(parse_edges(file, {.weight = "amount"}) == "a-b:1.5 b-c:2");
  CHECK(parse_edges("a b 1.5\nb c 2\n", {.weight = "3"}) == "a-b:1.5 b-c:2");
  CHECK(parse_edges("# source,target,weight\na,b,1.5\nb,c,2\n") == "a-b:1.5 b-c:2");
  for (const char* bad : {"-1", "nan", "inf", "1e99", ""}) {
    CHECK_ERROR(read_edges(fmt::format("from,to,weight\na,b,1\n\nb,c,{}\n", bad)),
                "on line 4, the weight");
  }
}

TEST_CASE("edges are undirected unless direction is asked for") {
  CHECK(parse_edges("a,b\nb,a\nc,b\n") == "a-b b-c");
  CHECK(parse_edges("a,b\nb,a\nc,b\n", {.direction = Direction::directed}) == "b>a a>b c>b");
}

TEST_CASE("a long edge list reads the same on any number of threads, errors included") {
  const CpuSettings restore;
  Random random(0, Stream::checks);
  for (const char* note : {"plain", "\"a\nb,c,4,d\ne\""}) {
    std::string file = "from,to,weight,note\n";
    for (int i = 0; i < 70'000; ++i) {
      file += fmt::format("n{},n{},{},{}\n", random.draw_integer(900), random.draw_integer(900),
                          random.draw_integer(4), note);
    }
    const auto read_with = [&](int threads, const std::string& text) {
      cpu::set_threads(threads);
      const Dataset data = read_edges(text);
      return std::tuple(data.ids, data.graph.adjacency.indices, data.graph.adjacency.values);
    };
    CHECK((read_with(1, file) == read_with(3, file)));
    CHECK_ERROR(read_with(3, file + "x,y,-1,z\n"),
                fmt::format("on line {},", std::ranges::count(file, '\n') + 1));
  }
}

}  // namespace hopgrad::test
