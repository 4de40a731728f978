#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

// "source>target"
std::string find_endpoint_names(const std::string& text, const GraphFiles& files = {}) {
  const Schema schema = read_edges(text, files).schema;
  return schema.source + ">" + schema.target;
}

// "user:1 item:1"
std::string format_nodes(const Dataset& data) {
  Strings nodes;
  for (Index node = 0; node < data.graph.get_node_count(); ++node) {
    nodes.push_back(fmt::format("{}:{}", data.get_namespace(node), data.ids[node]));
  }
  return fmt::format("{}", fmt::join(nodes, " "));
}

}  // namespace

TEST_CASE("endpoints are found by name, wherever they stand") {
  for (const auto& [header, expected] : std::map<std::string, std::string>{
           {"step,oldbalanceOrig,nameOrig,nameDest", "nameOrig>nameDest"},
           {"TX_ID,TOTAL,RECEIVER_ACCOUNT_ID,SENDER_ACCOUNT_ID",
            "SENDER_ACCOUNT_ID>RECEIVER_ACCOUNT_ID"},
           {"From Bank,Account,To Bank,Account.1", "Account>Account.1"},
           {"voter,candidate,amount,date", "voter>candidate"},
           {"head,relation,tail,score", "head>tail"},
           {"order_id,product_id,store_id,customer_id", "customer_id>product_id"},
           {"row,topic,protein_a,protein_b", "protein_a>protein_b"},
           {"trip,start station id,end station id,bike", "start station id>end station id"}}) {
    CHECK(find_endpoint_names(header + "\n5,6,7,8\n6,9,8,1\n") == expected);
  }
  CHECK_ERROR(read_edges("from_user,from_account,to_user,to_account\n1,2,3,4\n"),
              "`source` and `target`");
}

TEST_CASE("endpoints are found by the ids that they share") {
  CHECK(find_endpoint_names("ann,likes,bo\nbo,knows,cy\ncy,likes,ann\n") == "1>3");
  CHECK(find_endpoint_names("0.5,x,ann,bo\n1.5,y,bo,cy\n") == "3>4");
  std::string triples;
  std::string ratings;
  for (int i = 0; i < 200; ++i) {
    triples += fmt::format("{} {} {}\n", i % 50, i % 3, (7 * i + 1) % 50);
    ratings += fmt::format("{} {} {}\n", i % 50, 100 + i % 30, 1 + i % 5);
  }
  CHECK(find_endpoint_names(triples) == "1>3");
  CHECK(find_endpoint_names(ratings) == "1>2");
  const std::string sales = "PAY,c1,m1\nPAY,c2,m1\nCASH,c3,m2\nPAY,c4,m3\nPAY,c5,m2\nPAY,c6,m1\n";
  CHECK_ERROR(read_edges(sales), "several of its columns could hold the endpoints");
  const TemporaryDirectory directory;
  CHECK(find_endpoint_names(sales, {.nodes = directory.file(
                                        "nodes", "id\nc1\nc2\nc3\nc4\nc5\nc6\nm1\nm2\nm3\n")}) ==
        "2>3");
}

TEST_CASE("integer ids match their floats, and a missing id is an error") {
  CHECK(format_edges(read_edges("from,to\n1,2.0\n2,3.0\n")) == "1-2 2-3");
  CHECK(read_edges("from,to\n1.10,1.1\n1.1,2.0\n").ids == Strings{"1.1", "2.0", "1.10"});
  CHECK(format_edges(read_edges("from,to\n1,2\n2.0,3.0\n")) == "1-2 2-3");
  CHECK_ERROR(read_edges("from,to\n1,1.23457E+11\n"), "may have lost digits");
  CHECK_ERROR(read_edges("from,to\na,b\nb,NULL\n"), "on line 3, an id is missing (\"NULL\")");
  CHECK_ERROR(read_edges("from,to\n1,2\n2,NA\n"), "on line 3, an id is missing (\"NA\")");
  CHECK(format_edges(read_edges("from,to\nZA,NA\n")) == "NA-ZA");
}

TEST_CASE("columns that name different things have separate id namespaces") {
  const std::string rows = "\n1,1\n2,1\n";
  CHECK(format_nodes(read_edges("userId,movieId" + rows)) == "user:1 user:2 movie:1");
  CHECK(format_nodes(read_edges(":START_ID(P),:END_ID(M)" + rows)) == "P:1 P:2 M:1");
  CHECK(format_nodes(read_edges("% bip unweighted" + rows)) == "source:1 source:2 target:1");
  CHECK(format_nodes(read_edges("product,customer\np1,c1\n")) == "customer:c1 product:p1");
  CHECK(format_nodes(read_edges("src,src_type,dst,dst_type\n1,a,1,b\n1,b,2,c\n")) == "a:1 b:1 c:2");
  CHECK(format_nodes(read_edges("src,src_type,dst,dst_type\n1,a,2,b\n")) == ":1 :2");
  for (const char* header :
       {"user1,user2", "sender,receiver", "user_id,friend_id", "u,v", "employer,employee"}) {
    CAPTURE(header);
    CHECK(format_nodes(read_edges(header + rows)) == ":1 :2");
  }
  CHECK_ERROR(read_edges("plant,bee" + rows), "`bipartite=true`");
  CHECK(format_nodes(read_edges("plant,bee" + rows, {.bipartite = true})) ==
        "plant:1 plant:2 bee:1");
  CHECK(format_nodes(read_edges("user,item" + rows, {.bipartite = false})) == ":1 :2");
  CHECK(read_edges("1 1 2\n", {.bipartite = true}, "lists.adjlist").edge_counts.distinct == 2);
}

TEST_CASE("a file about nodes joins the namespace that its ids belong to") {
  const TemporaryDirectory directory;
  const auto read_labels = [&](const std::string& text, const std::string& id_namespace = "") {
    return format_labels(
        read_edges("user,item\n1,1\n2,1\n",
                   {.labels = directory.file("labels", text), .id_namespace = id_namespace}));
  };
  CHECK(read_labels("item_id,label\n1,x\n") == "1: 2: 1:x");
  CHECK(read_labels("id,namespace,label\n1,item,x\n1,user,y\n") == "1:y 2: 1:x");
  CHECK(read_labels("id,label\n1,x\n", "user") == "1:x 2: 1:");
  CHECK_ERROR(read_labels("id,label\n1,x\n"), "set `namespace`");
}

TEST_CASE("the edge table keeps its rows and typed columns, and repeated weights add up") {
  const Dataset data = read_edges(
      "date,type,from,to,weight,fee\n2026-01-02,wire,a,b,2,\"1,000.5\"\n2026-01-03,card,a,b,3,"
      "2\n2026-01-04,wire,b,a,4,\n2026-01-05,wire,b,c,1,3\n");
  CHECK(format_edges(data) == "a-b:5 b-c:1");
  const EdgeTable& table = data.edge_table;
  CHECK(table.weights == std::vector<float>{2, 3, 4, 1});
  CHECK(table.columns.at(table.time_column.value_or(9)).numbers[0] == 1767312000);
  CHECK(table.columns.at(table.type_column.value_or(9)).get_string(1) == "card");
  CHECK(table.columns.at(2).numbers[0] == 1000.5);
  CHECK_ERROR(read_edges("a,b\n", {.time = "when"}), "no column named \"when\"");
}

TEST_CASE("rows without a click are known pairs, but not edges") {
  const Dataset data = read_edges("user_id:token\titem_id:token\tlabel:float\nu\ta\t1\nu\tb\t0\n",
                                  {.source = "user_id"});
  CHECK(format_edges(data) == "u-a");
  CHECK(data.edge_table.weights == std::vector<float>{1, 0});
  CHECK(read_edges("customer,merchant,label\nu,a,1\nu,b,0\n").edge_counts.distinct == 2);
}

TEST_CASE("the direction is taken from the data, with the reason") {
  for (const auto& [text, expected] : std::map<std::string, std::string>{
           {"a,b\nb,c\n", "are undirected, since nothing shows"},
           {"a,b\nb,a\n", "are undirected, since nothing shows"},
           {"a,b\nb,a\nb,c\n", "are directed, since some but not all"},
           {"sender,receiver\na,b\n", "are directed, since the columns name roles"},
           {"from,to,time\na,b,1\n", "are directed, since the rows have times"},
           {"Source,Target,Type\na,b,Directed\n", "are directed, since the file says so"},
           {"user,item,time\na,b,1\n", "are undirected, since they join two kinds"}}) {
    const Dataset data = read_edges(text, {.direction = std::nullopt});
    CHECK_CONTAINS(format_diagnostics(data), expected);
    CHECK((data.schema.direction == Direction::directed) == expected.starts_with("are directed"));
  }
  CHECK(format_edges(read_edges("a,b\nb,a\nb,c\n", {.direction = std::nullopt})) == "b>a a>b b>c");
}

TEST_CASE("a model of the first reader keeps its endpoints, ids and largest weights") {
  const Schema schema{.source = "",
                      .target = "",
                      .weight = "",
                      .id = "",
                      .weighted = true,
                      .features = {},
                      .reader_version = 1};
  CHECK(format_edges(read_edges("user,item,weight\n1,2,2\n1,2,3\n2,NULL,1\n", {.like = schema})) ==
        "1-2:3 2-NULL:1");
  CHECK(find_endpoint_names("step,kind,nameOrig,nameDest\n1,x,a,b\n", {.like = schema}) ==
        "step>kind");
  CHECK(find_endpoint_names("n,to_id,from_id\n1,a,b\n", {.like = schema}) == "from_id>to_id");
}

}  // namespace hopgrad::test
