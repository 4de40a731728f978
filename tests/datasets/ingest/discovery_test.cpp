#include "datasets/ingest/discovery.hpp"

#include "datasets/formats/ogb.hpp"
#include "datasets/io/part_files.hpp"
#include "datasets/load.hpp"
#include "datasets/split.hpp"
#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

void create_files(const TemporaryDirectory& directory, const Strings& names) {
  for (const std::string& name : names) {
    create_directories((directory / name).parent_path());
    directory.file(name, "% comment\n");
  }
}

// The relative paths of the edges, nodes, features, labels and split, with "-" for none.
std::string discover_roles(const Strings& names, const GraphFiles& options = {}) {
  const TemporaryDirectory directory;
  create_files(directory, names);
  const GraphFiles files = discover_dataset_files(directory.path(), options);
  Strings paths;
  for (const auto& path : {files.edges, files.nodes, files.features, files.labels, files.split}) {
    paths.push_back(path.empty() ? "-" : relative(path, directory.path()).string());
  }
  return fmt::format("{}", fmt::join(paths, " "));
}

}  // namespace

TEST_CASE("a directory's files get their roles from their names") {
  const TemporaryDirectory directory;
  CHECK_ERROR(load_dataset(directory.path()), "holds no file of edges");
  directory.file("README.txt", "Papers");
  directory.file("x.cites", "cited citing\n");
  directory.file("x.content", "cited 0 1 old\nciting 1 1 new\n");
  for (const auto& path : {directory.path(), directory / "x.content"}) {
    const Dataset data = load_dataset(path, {}, {}, {.direction = Direction::directed});
    CHECK(format_edges(data) == "citing>cited");
    CHECK(format_labels(data) == "cited:old citing:new");
    CHECK(get_dense_features(data) == Numbers{0, 1, 1, 1});
  }
  directory.file("more_edges.csv", "a,b\n");
  CHECK_ERROR(load_dataset(directory.path()), "choose one with `edges`");
}

TEST_CASE("discovery assigns the roles of OGB's raw tables, also under raw/") {
  CHECK(discover_roles({"edge.csv", "node-feat.csv", "node-label.csv"}) ==
        "edge.csv - node-feat.csv node-label.csv -");
  CHECK(discover_roles({"RELEASE_v1.txt", "raw/edge.csv.gz", "raw/edge-feat.csv.gz",
                        "raw/node-feat.csv.gz", "raw/node-label.csv.gz", "raw/node_year.csv.gz",
                        "raw/num-node-list.csv.gz", "raw/num-edge-list.csv.gz",
                        "split/time/train.csv.gz", "split/time/valid.csv.gz",
                        "split/time/test.csv.gz"}) ==
        "raw/edge.csv.gz - raw/node-feat.csv.gz raw/node-label.csv.gz split/time");
}

TEST_CASE("OGB's edge table gets its node count and attributes from the tables beside it") {
  const TemporaryDirectory directory;
  directory.file("edge.csv", "0,1\n1,2\n");
  directory.file("edge-feat.csv", "1,0.5\n1,3\n");
  directory.file("num-node-list.csv", "4\n");
  directory.file("num-edge-list.csv", "2\n");
  const Dataset data = load_dataset(directory.path(), {}, {}, {.weight = "edge-feat_1"});
  CHECK(format_edges(data) == "0-1:0.5 1-2:3");
  CHECK(data.ids.size() == 4);
  directory.file("num-edge-list.csv", "3\n");
  CHECK_ERROR(load_dataset(directory.path()), "it has 2 edges");
  directory.file("num-node-list.csv", "2\n");
  CHECK_ERROR(load_dataset(directory.path()), "on line 2, expected 2 integers in [0, 1]");
  directory.file("num-node-list.csv", "2\n3\n");
  CHECK_ERROR(load_dataset(directory.path()), "lists 2 graphs");
}

TEST_CASE("a directory with train.csv, valid.csv and test.csv is a split") {
  const TemporaryDirectory directory;
  directory.file("train.csv", "2\n0\n");
  directory.file("valid.csv", "3\n");
  directory.file("test.csv", "1\n");
  const GraphFiles files{.labels = directory.file("labels", "id,label\n0,a\n1,a\n2,b\n3,b\n"),
                         .split = directory.path()};
  CHECK(get_subset_names(read_edges("0,1\n2,3\n", files).split, 4) ==
        std::vector<std::string_view>{"train", "test", "train", "validation"});
  directory.file("test.csv", "0\n");
  CHECK_ERROR(read_ogb_split(directory.path()), "lists node 0 twice");
}

TEST_CASE("list_part_files sorts the parts numerically and rejects other content") {
  const TemporaryDirectory directory;
  create_files(directory, {"part-10.csv", "part-9.csv", "_SUCCESS", ".part-9.csv.crc"});
  CHECK(list_part_files(directory.path()) ==
        std::vector{directory / "part-9.csv", directory / "part-10.csv"});
  CHECK(list_part_files(directory / "part-9.csv").empty());
  create_files(directory, {"partners.csv"});
  CHECK(list_part_files(directory.path()).empty());
}

TEST_CASE("a directory of part files is the file of its role") {
  CHECK(discover_roles({"part-00000-c000.csv", "part-00001-c000.csv", "_SUCCESS"}) == ". - - - -");
  CHECK(discover_roles({"edges/part-r-00000", "nodes/0.part", "run/model.safetensors"}) ==
        "edges nodes - - -");
}

TEST_CASE("discovery recognises SIF, RecBole, MovieLens and KONECT files") {
  CHECK(discover_roles({"pathway.sif", "genes.csv"}) == "pathway.sif genes.csv - - -");
  CHECK(discover_roles({"ml.inter", "ml.item"}) == "ml.inter ml.item - - -");
  CHECK(discover_roles({"ml.inter", "ml.item", "ml.user"}) == "ml.inter ml.user ml.item - -");
  CHECK(discover_roles({"ratings.dat", "movies.dat"}) == "ratings.dat - - - -");
  CHECK(discover_roles({"out.tiny", "meta.tiny", "README.tiny"}) == "out.tiny - - - -");
  CHECK(discover_roles({"graph.txt", "cache.dat"}) == "graph.txt - - - -");
}

TEST_CASE("a file of an unsupported format gets a role only if no other file fits it") {
  CHECK(discover_roles({"edges.csv", "edges.parquet", "nodes.xlsx"}) ==
        "edges.csv nodes.xlsx - - -");
  CHECK(discover_roles({"edges.csv", "nodes.xlsx", "a.item"}, make_version_1_options()) ==
        "edges.csv - - - -");
}

}  // namespace hopgrad::test
