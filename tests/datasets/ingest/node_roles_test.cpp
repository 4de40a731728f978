#include "datasets/split.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

constexpr const char* kPath = "from,to\n0,1\n1,2\n2,3\n";

}  // namespace

TEST_CASE("two columns that both hold the graph's ids are an error") {
  const TemporaryDirectory directory;
  GraphFiles files{
      .nodes = directory.file("nodes", "customer_id,account_id,x\n3,0,5\n2,1,6\n1,2,7\n0,3,8\n")};
  CHECK_ERROR(read_edges(kPath, files), "name the column of ids with `id`");
  CHECK(use_of(read_edges("from_account,to_account\n0,1\n2,3\n", files), "account_id") == "id");
  files.id = "account_id";
  CHECK(use_of(read_edges(kPath, files), "account_id") == "id");
  CHECK(use_of(read_edges(kPath, {.nodes = directory.file("later", "colour,key\nred,0\nred,3\n")}),
               "key") == "id");

  GraphFiles alerts{.labels =
                        directory.file("alerts", "alert_id,account_id,label\n0,2,x\n0,3,y\n")};
  CHECK_ERROR(read_edges(kPath, alerts), "`label_id`");
  alerts.label_id = "account_id";
  CHECK(format_labels(read_edges(kPath, alerts)) == "0: 1: 2:x 3:y");
}

TEST_CASE("in a table without ids, row i is node i") {
  const TemporaryDirectory directory;
  const Dataset data =
      read_edges(kPath, {.labels = directory.file("labels", "1\n1\n0\n2\n"),
                         .features = directory.file("features", "0,1\n1,1\n0,0\n0,1\n")});
  CHECK(format_labels(data) == "0:1 1:1 2:0 3:2");
  CHECK(get_dense_features(data) == Numbers{0, 1, 1, 1, 0, 0, 0, 1});
  CHECK_ERROR(read_edges(kPath, {.labels = directory.file("gaps", "1\n\n0\n2\n1\n")}),
              "some are blank");
  CHECK_ERROR(read_edges(kPath, {.features = directory.file("short", "0.5,1\n1.5,1\n")}),
              "none of its ids");
}

TEST_CASE("a spreadsheet's total row is not a node") {
  const Dataset data = read_nodes("id,x\na,1\nb,2\nTotal,3\n");
  CHECK(data.ids == Strings{"a", "b"});
  CHECK_CONTAINS(format_diagnostics(data), "line 4 is taken for a total");
}

TEST_CASE("opposite labels for one id are an error with both lines") {
  const TemporaryDirectory directory;
  CHECK_ERROR(
      read_edges(kPath, {.labels = directory.file("labels", "id,fraud\n1,0\n2,1\n2,1\n1,1\n")}),
      "line 2 and line 5 give the id \"1\" the opposite labels");
}

TEST_CASE("default_label labels the nodes that a file does not list") {
  const TemporaryDirectory directory;
  CHECK(format_labels(read_edges(kPath, {.labels = directory.file("flags", "id,flag\n1,yes\n2,\n"),
                                         .default_label = "no"})) == "0:no 1:yes 2: 3:no");
  CHECK(format_labels(read_edges(kPath, {.labels = directory.file("list", "id\n3\n"),
                                         .default_label = "0"})) == "0:0 1:0 2:0 3:1");
}

TEST_CASE("fractional labels are not classes unless the task says so") {
  const std::string table = "id,label\na,0.5\nb,1\nc,1.25\n";
  CHECK(read_nodes(table).classes() == 0);
  CHECK(read_nodes(table, {.task = Task::classification}).classes() == 3);
}

TEST_CASE("a class of one node beside large ones gets a warning") {
  std::string table = "id,label\na,good.\n";
  for (int i = 0; i < 100; ++i) table += fmt::format("n{},{}\n", i, i % 2 == 0 ? "good" : "bad");
  CHECK_CONTAINS(format_diagnostics(read_nodes(table)), "only one node has the label \"good.\"");
}

TEST_CASE("lists in a few rows are several labels") {
  CHECK(format_labels(read_nodes("id,label\na,x;y;z\nb,x\n")) == "a:x+y+z b:x");
}

TEST_CASE("mask columns are a split, and not features") {
  const Dataset data = read_nodes(
      "id,label,train_mask,val_mask,test_mask\na,x,True,False,False\nb,y,0,0,1\nc,x,FALSE,TRUE,\n");
  CHECK(get_subset_names(data.split, 3) ==
        std::vector<std::string_view>{"train", "test", "validation"});
  CHECK(data.graph.features.columns == 0);
  CHECK_ERROR(read_nodes("id,train_mask,test_mask\na,1,1\n"),
              "on line 2, \"test_mask\" and another mask");
}

TEST_CASE("validation borrows training nodes of a class that it lacks") {
  std::string table = "id,label,split\na,0,val\nb,1,test\n";
  for (int i = 0; i < 20; ++i) table += fmt::format("n{},{},train\n", i, i % 2);
  Dataset data = read_nodes(table);
  ensure_split(data, {}, 0);
  CHECK(data.split.train.size() == 18);
  CHECK(select_rows(data.labels, data.split.validation).indices == std::vector<Index>{0, 1, 1});
  CHECK(data.diagnostics.entries.back().severity == Severity::warning);
}

}  // namespace hopgrad::test
