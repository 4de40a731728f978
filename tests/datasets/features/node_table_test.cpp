#include <cmath>

#include "datasets/split.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {

TEST_CASE("files are joined by id, every node is kept, and mismatches are counted each way") {
  const Dataset data = read_nodes("id,age\nc,1\na,2\nd,3\n");
  CHECK(data.ids == Strings{"a", "b", "c", "d"});
  CHECK_CONTAINS(format_diagnostics(data),
                 "lists 2 nodes that have no edge, and leaves out 1 that have");
  CHECK(read_nodes("lonely one\nlonely two\n").graph.get_node_count() == 4);
  CHECK_ERROR(read_nodes("id,age\nx,1\ny,2\n"), "none of its ids, such as \"x\"");
  CHECK(use_of(read_nodes("account,name\na,Ann\nb,Bo\n"), "account") == "id");
}

TEST_CASE("ids that fail to join only by their spelling are pointed out") {
  const TemporaryDirectory directory;
  CHECK_ERROR(read_edges("7,8\n", {.labels = directory.file("floats", "7.0,x\n8.0,y\n")}),
              "\"7.0\" and the edge list's \"7\" differ only in spelling");
  CHECK_CONTAINS(format_diagnostics(
                     read_edges("007,12\n", {.nodes = directory.file("n", "id,x\n7,1\n12,2\n")})),
                 "\"7\" and the edge list's \"007\" differ only in spelling");
}

TEST_CASE("spaces in a list of nodes part its cells only if that fits the edge list") {
  const TemporaryDirectory directory;
  const auto ids = [&](const std::string& edges, const std::string& nodes) {
    return read_edges(edges, {"", directory.file("nodes", nodes)}).ids;
  };
  CHECK(ids("New York,Rome\n", "id\nNew York\nSan Jose\n") ==
        Strings{"Rome", "New York", "San Jose"});
  CHECK(ids("1,2\n", "1 red\n3 blue\n") == Strings{"1", "2", "3"});
}

TEST_CASE("an id that is listed twice with different values is an error with both lines") {
  CHECK_ERROR(read_nodes("id,age\na,1\nb,2\n\na,3\n"), "line 2 and line 5 both have the id \"a\"");
  CHECK(get_dense_features(read_nodes("id,age\na,1\nb,2\na,1\n")) ==
        get_dense_features(read_nodes("id,age\na,1\nb,2\n")));
}

TEST_CASE("a missing or blank label is unknown, never a class") {
  CHECK(format_labels(read_nodes("id,risk\na,\nc,low\nd,high\n", {.label = "risk"})) ==
        "a: b: c:low d:high");
  CHECK(format_labels(read_nodes("id,label\na,NA\nb,10\nc,9\n")) == "a: b:10 c:9");
  CHECK(read_nodes("id,label\na,NA\nb,10\nc,9\n").class_names == Strings{"9", "10"});
  const std::string countries = "id,label\na,NA\nb,ZA\n";
  CHECK_CONTAINS(format_diagnostics(read_nodes(countries)), "\"NA\" is taken for a class");
  CHECK(format_labels(read_nodes(countries, {.unknown_labels = {"NA"}})) == "a: b:ZA");
  CHECK_ERROR(read_nodes(countries, {.label = "risk"}), "no column named \"risk\", only \"label\"");
}

TEST_CASE("several labels for a node read the same in every form") {
  const TemporaryDirectory directory;
  const std::string expected = "a:0+1 b:1 c:0";
  for (const auto& [name, text] : std::map<std::string, std::string>{
           {"fields", "id,tags\na,0;1\nb,1\nc,0\n"},
           {"python", "id,tags\na,\"['0', '1']\"\nb,['1']\nc,['0']\n"},
           {"indicators", "id,0,1\na,1,1\nb,0,1\nc,1,0\n"},
           {"x.cmty", "a c\nb\ta\n"}}) {
    CAPTURE(text);
    CHECK(format_labels(read_edges("a,b\nb,c\n", {.labels = directory.file(name, text)})) ==
          expected);
  }
  CHECK(format_labels(read_edges(
            "a,b\n", {.labels = directory.file("long", "id,label\nb,y\na,y\na,x\na,y\n")})) ==
        "a:x+y b:y");
  const std::string countries = "id,label\na,\"Korea, Republic of\"\nb,France\n";
  CHECK(read_nodes(countries).class_names == Strings{"France", "Korea, Republic of"});
  CHECK(read_nodes(countries, {.label_separator = ","}).classes() == 3);
}

TEST_CASE("a label never stays among the features") {
  const TemporaryDirectory directory;
  const std::string table = "id,age,risk\na,1,x\nb,2,x\n";
  CHECK(read_nodes(table, {.label = "risk"}).graph.features.columns == 1);
  CHECK(read_nodes(table, {.labels = directory.file("labels", "id,risk\na,x\n")})
            .graph.features.columns == 1);
  CHECK(read_nodes(table, {.ignore = {"Risk"}}).graph.features.columns == 1);
  CHECK_ERROR(read_nodes(table, {.ignore = {"rsik"}}), "`ignore` names \"rsik\", but no file has");
}

TEST_CASE(
    "numbers are scaled by column, categories are one-hot, and blanks and constants survive") {
  const Dataset data = read_nodes(
      "id,age,colour,same,member,bio,page_id\n"
      "a,10,red,5,1,Likes tea,71\nb,20,,5,0,Has a cat,12\nc,NA,red,5,1,Sails,93\n"
      "d,30,blue,5,0,Sings,44\n");
  // The median is 20, and the quartiles are 20 and 30.
  const double step = std::asinh(1.349);
  // The features are age, whether it is known, blue, red, member and same.
  const Numbers expected = {-step, 1, 0, 1, 1, 0,  //
                            0,     1, 0, 0, 0, 0,  //
                            0,     0, 0, 1, 1, 0,  //
                            step,  1, 1, 0, 0, 0};
  CHECK(distance(get_dense_features(data), expected) < 1e-6);
  CHECK(use_of(data, "bio").starts_with("left out"));
  CHECK(use_of(data, "page_id").starts_with("left out"));
}

TEST_CASE("numbers read the same however they are written, and in any unit") {
  const Numbers expected = get_dense_features(read_nodes("id,x\na,-1200\nb,2500.5\nc,3000\n"));
  for (const char* table :
       {"id;x\na;-1200\nb;2500,5\nc;3000\n", "id;x\na;-1.200\nb;2.500,5\nc;3.000\n",
        "id,x\na,\"-1,200\"\nb,\"2,500.50\"\nc,\"$3,000\"\n",
        "id\tx\na\t(1 200)\nb\t2 500,5 €\nc\t3e3\n", "id,x\na,-12%\nb,25.005%\nc,30%\n",
        "id,x\na,-1.2e-200\nb,2.5005e-200\nc,3e-200\n"}) {
    CAPTURE(table);
    CHECK(distance(get_dense_features(read_nodes(table)), expected) < 1e-6);
  }
}

TEST_CASE("a stray word among numbers is an error with its line") {
  std::string table = "id,x\na,twelve\n";
  for (int i = 0; i < 5; ++i) table += fmt::format("n{},{}.5\n", i, i);
  CHECK_ERROR(read_nodes(table), "on line 2, \"twelve\" stands among the numbers of \"x\"");
  CHECK(read_nodes(table, {.load_features = false}).graph.get_node_count() == 7);
}

TEST_CASE("a bag of words in a table stays sparse") {
  std::string table = "id,age";
  for (int word = 0; word < 100; ++word) table += fmt::format(",w{}", word);
  for (int node = 0; node < 4; ++node) {
    table += fmt::format("\n{},{}", char('a' + node), 20 + node);
    for (int word = 0; word < 100; ++word) table += word == node ? ",3" : ",0";
  }
  const Dataset data = read_nodes(table);
  CHECK(data.schema.features.get_sparse_offset() == 1);
  CHECK(data.graph.features.columns == 101);
  CHECK(data.graph.features.get_nonzero_count() == 3 + 4);  // the median age is 0
}

TEST_CASE("a model's schema matches columns by name, and keeps its own scales and categories") {
  const Dataset first = read_nodes("id,age,colour\na,10,red\nb,20,red\nc,30,blue\n");
  const Dataset later =
      read_nodes("id,new,Colour:string,age\na,1,red,10\nb,2,green,20\n", {.like = first.schema});
  const Numbers known = get_dense_features(first);
  CHECK(get_dense_features(later) == Numbers{known[0], 0, 1, known[3], 0, 0});
  CHECK_CONTAINS(format_diagnostics(later),
                 "1 values of \"Colour:string\" are not among the model's categories");
  CHECK_ERROR(read_nodes("id,age\na,1\n", {.like = first.schema}), "nodes lack: \"colour\"");
}

TEST_CASE("Neo4j, Neptune and Gephi headers are understood") {
  const TemporaryDirectory directory;
  for (const auto& [edges, nodes] : std::map<std::string, std::string>{
           {":TYPE,:END_ID(P),:START_ID(P),weight:float\nK,b,a,2\nK,c,b,1\n",
            "name,key:ID(P),kind:string\nAnn,a,x\nBo,b,y\n"},
           {"~id,~from,~to,~label,weight:double\n8,a,b,K,2\n9,b,c,K,1\n",
            "~id,~label,kind:String\na,P,x\nb,P,y\n"},
           {"Source,Target,Type,Id,Weight\na,b,Directed,0,2\nb,c,Directed,1,1\n",
            "Id,Label,Kind\na,Ann,x\nb,Bo,y\n"}}) {
    CAPTURE(edges);
    const Dataset data = read_edges(edges, {.nodes = directory.file("nodes", nodes),
                                            .label = "kind",
                                            .direction = Direction::directed});
    CHECK(format_edges(data) == "a>b:2 b>c:1");
    CHECK(format_labels(data) == "a:x b:y c:");
  }
  std::string captions = "Id,Label\n";
  for (char id = 'a'; id <= 'z'; ++id) captions += fmt::format("{0},Mr {0}\n", id);
  CHECK(read_nodes(captions).classes() == 0);
}

TEST_CASE("a split file is read by id, and what it leaves out is only predicted") {
  const TemporaryDirectory directory;
  const auto split_of = [&](const std::string& text) {
    return read_nodes("id,label\na,x\nb,y\nc,x\nd,\ne,y\n",
                      {.split = directory.file("split", text)});
  };
  const Dataset data = split_of("id,split\nc,Val\na,train\nb,test\nd,test\n");
  CHECK(get_subset_names(data.split, 5) ==
        std::vector<std::string_view>{"train", "test", "validation", "", ""});
  CHECK_ERROR(split_of("a,train\nb,tset\n"), "on line 2, \"tset\" is not train");
  CHECK_ERROR(split_of("a,train\na,test\n"), "line 1 and line 2 both have the id");
}

TEST_CASE("columns of repeated ids, and values that identify a node, are not stored") {
  std::string table = "id,customer_id,email,referrer,contact,city_id,colour\n";
  for (int i = 0; i < 300; ++i) {
    table += fmt::format("user{},{},p{}@example.org,user{},{},{},{}\n", i, 7000 + i / 6, i / 5,
                         i % 4, i % 3 == 0 ? fmt::format("name{}", i) : "withheld", i % 5,
                         i % 2 == 0 ? "red" : "blue");
  }
  const Dataset data = read_nodes(table + "a,,,,,,\n");
  Strings stored;
  for (const FeatureColumn& column : data.schema.features.columns) {
    stored.push_back(fmt::format("{}={}", column.name, fmt::join(column.categories, "|")));
  }
  CHECK(stored == Strings{"city_id=0|1|2|3|4", "colour=blue|red", "contact=withheld"});
}

}  // namespace hopgrad::test
