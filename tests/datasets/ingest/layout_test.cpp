#include "datasets/io/files.hpp"
#include "engine/random.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

std::string read_edge_text(const std::string& text, const GraphFiles& files = {},
                           const std::string& name = "edges") {
  return format_edges(read_edges(text, files, name));
}

}  // namespace

TEST_CASE("the delimiter must fit the header, whatever the other fields contain") {
  for (const char* text : {"source,target,tags\n1,2,x;y\n2,3,x;z\n", "1,2,x;y\n2,3,x;z\n",
                           "Export\nfrom,to,note\n1,2,a b|c\n2,3,d e|f\n", "1 2 0,5\n2 3 1,5\n",
                           "1;2;0,5\n2;3;1,5\n", "1::2::5::978300760\n2::3::4::978300761\n",
                           "Report, 2026\nsource,target,note\n1,2,x\n2,3,y\n"}) {
    CAPTURE(text);
    CHECK(read_edge_text(text) == "1-2 2-3");
  }
  CHECK(read_edge_text("1->2\n2->3\n", {.layout = {.delimiter = "->"}}) == "1-2 2-3");
  CHECK_ERROR(read_edges("a,b;c\nb,c;d\n"), "could separate its fields; set `delimiter`");
}

TEST_CASE("a numbered pair of names is a header above other ids, but not above its like") {
  CHECK(read_edge_text("hero1,hero2\nann,bo\n") == "bo-ann");
  CHECK(read_edge_text("user1,user2\nuser3,user4\n") == "user1-user2 user3-user4");
}

TEST_CASE("a header may be shorter than its rows") {
  CHECK(read_edge_text("\"p\" \"q\" \"weight\"\n\"1\" \"a\" \"b\" 2\n\"2\" \"b\" \"c\" 3\n") ==
        "a-b:2 b-c:3");
  const Dataset log = read_edges("user_id,item_id,features\n1,7,0.5,0.25\n1,8,1.5,2.5\n");
  CHECK(get_names(log.edge_table.columns) == Strings{"features[0]", "features[1]"});
  CHECK(log.edge_table.columns[1].numbers == Numbers{0.25, 2.5});
}

TEST_CASE("a stray quote swallows no rows") {
  CHECK(read_edge_text("from\tto\n\"Al\" Y\tb\nb\tc\n5\" nail\t\"c\"\n") ==
        "b-c b-\"Al\" Y c-5\" nail");
}

TEST_CASE("a matrix is never read as an edge list") {
  CHECK(read_edge_text(",p,q,r\nq,2,0,0\np,0,2,1\nr,1,0,0\n") == "p-q:2 p-r:1");
  CHECK(read_edge_text("0 1 0 0\n1 0 1 0\n0 1 0 1\n0 0 1 0\n") == "0-1 1-2 2-3");
  CHECK(read_edge_text("1,2,5\n2,3,1\n3,1,2\n") == "1-2 1-3 2-3");
  CHECK_ERROR(read_edges("0 1 2 3 4\n1 2 3 4 0\n"), "a matrix of 2 rows by 5 edges");
  CHECK_ERROR(read_edges("0,1,0,0,1\n1,0,0,1,0\n0,0,1,0,0\n1,1,0,0,0\n"),
              "a matrix of 4 rows by 5 columns");
  CHECK_ERROR(read_edges("0 4 5\n1 4\n2 4 5 6 7\n3 5 6 7\n4 5 6\n"), "adjacency list");
}

TEST_CASE("SIF files and NetworkX's attribute dictionaries keep their attributes") {
  const Dataset network = read_edges("a pp b c\nb pd c\nd\n", {}, "network.sif");
  CHECK(format_edges(network) == "a-b a-c b-c");
  CHECK(network.graph.get_node_count() == 4);
  CHECK(network.edge_table.columns.at(0).get_fields(3) ==
        std::vector<std::string_view>{"pp", "pp", "pd"});
  const Dataset roads = read_edges("0 1 {'weight': np.float64(2.5), 'name': 'A, B: c'}\n1 2 {}\n");
  CHECK(format_edges(roads) == "0-1:2.5 1-2:1");
  CHECK(roads.edge_table.columns.at(0).get_string(0) == "A, B: c");
}

TEST_CASE("a directory of part files is one table") {
  const TemporaryDirectory directory;
  directory.file("part-00000.csv", "src,dst\n0,1");
  directory.file("part-00001.csv", "src,dst\n1,2\n");
  directory.file("_SUCCESS", "");
  CHECK(format_edges(read_graph_files({.edges = directory / ""})) == "0-1 1-2");
}

TEST_CASE("the last character of an encoding with combining marks is kept") {
  CHECK(read_edge_text("from,to\nan,hoa", {.layout = {.encoding = "cp1258"}}) == "an-hoa");
}

TEST_CASE("a line of a million fields is rejected") {
  std::string line;
  for (int i = 0; i < 1'000'000; ++i) line += "1,";
  CHECK_ERROR(read_edges(line), "the limit is 262144");
}

TEST_CASE(
    "a large table has the same values on any number of threads, whatever its last rows hold") {
  const CpuSettings restore;
  Random random(0, Stream::checks);
  std::string text = "from,to,amount,code,when\r\n";
  Numbers amounts;
  for (int row = 0; row < 30'000; ++row) {
    const std::string amount =
        fmt::format("{:.{}f}", (random.uniform() - 0.5) * 1e4, random.draw_integer(14));
    amounts.push_back(std::stod(amount));
    text += fmt::format("{},{},{},{},2026-01-02T03:04:{:02}\r\n{}", row % 700, row % 701, amount,
                        row % 9, row % 60, row % 1000 == 0 ? "\r\n" : "");
  }
  text += "007,7,1,x,\r\n";
  amounts.push_back(1);
  for (const int thread_count : {1, 3}) {
    cpu::set_threads(thread_count);
    const Dataset data = read_edges(text);
    const std::vector<Column>& columns = data.edge_table.columns;
    CHECK(data.graph.get_node_count() == 702);
    CHECK((columns.at(0).numbers == amounts));
    CHECK(columns.at(1).get_string(30'000) == "x");
    CHECK(columns.at(2).format_value(29'999) == "2026-01-02 03:04:59");
    CHECK(columns.at(2).format_location(30'000) == "line 30032");
  }
}

}  // namespace hopgrad::test
