#include "datasets/formats/arrays.hpp"

#include "datasets/formats/npy.hpp"
#include "datasets/split.hpp"
#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

Dataset load_npz(const NamedBytes& arrays, const GraphFiles& options = {}) {
  return read_edges(make_npz(arrays), options, "graph.npz");
}

// Each character is one string.
std::string make_character_npy(const std::string& characters) {
  return make_npy<char>("|S1", fmt::format("{},", characters.size()),
                        {characters.begin(), characters.end()});
}

std::string make_mask_npy(const std::vector<char>& values) {
  return make_npy("|b1", fmt::format("{},", values.size()), values);
}

std::string format_split(const Dataset& data) {
  return fmt::format("{}", fmt::join(get_subset_names(data.split, std::ssize(data.ids)), ","));
}

// The edges 2-3, 3-1 and 1-0, whose nodes do not first appear in the order of their indices.
const std::pair<std::string, std::string> kPathEdges = {
    "edge_index", make_integer_npy({2, 3, 1, 3, 1, 0}, "2, 3")};
const std::pair<std::string, std::string> kPathLabels = {"y", make_integer_npy({0, 1, 0, 1})};

}  // namespace

TEST_CASE("npz: node_names[i] names row i, in whatever order the edges list the nodes") {
  const NamedBytes arrays = {kPathEdges, {"node_names", make_character_npy("abcde")}};
  CHECK(format_edges(load_npz(arrays)) == "a-b b-d c-d");
  CHECK(load_npz(arrays).ids.size() == 5);
  CHECK(format_edges(load_npz({kPathEdges, {"node_names", make_character_npy("abcd")}},
                              make_version_1_options())) == "a-b b-c c-d");
  CHECK_ERROR(load_npz({kPathEdges, {"node_names", make_character_npy("abca")}}),
              "blank or repeated");
}

TEST_CASE("npz: endpoints may be ids from the array that `id` names") {
  const NamedBytes arrays = {{"edges", make_integer_npy({30, 10}, "1, 2")},
                             {"key", make_integer_npy({30, 20, 10})},
                             {"y", make_character_npy("pqr")}};
  CHECK_ERROR(load_npz(arrays), "set `id`");
  const Dataset data = load_npz(arrays, {.id = "key"});
  CHECK(format_edges(data) == "10-30");
  CHECK(format_labels(data) == "10:r 20:q 30:p");
  CHECK_ERROR(load_npz({{"edges", make_integer_npy({0, 1}, "1, 2")},
                        {"node_names", make_integer_npy({2, 0, 1})}}),
              "may be row indices or node names");
}

TEST_CASE("`id` must name a column or an array, in every container") {
  const GraphFiles options{.id = "absent"};
  CHECK_ERROR(load_npz({kPathEdges}, options), "\"absent\"");
  CHECK_ERROR(read_edges(kPathEdges.second, options, "a.npy"), "\"absent\"");
  CHECK_ERROR(read_edges("a b\n", options, "a.adjlist"), "\"absent\"");
  CHECK_ERROR(read_edges("graph [ node [ id 1 ] ]", options, "a.gml"), "\"absent\"");
  const TemporaryDirectory directory;
  CHECK_NOTHROW(load_npz({kPathEdges},
                         {.nodes = directory.file("n.csv", "size,key\n7,0\n9,1\n"), .id = "key"}));
}

TEST_CASE("npz: the name of a 2 x 2 array decides its layout") {
  const std::string array = make_integer_npy({0, 1, 2, 3}, "2, 2");
  CHECK(format_edges(load_npz({{"edge_index", array}})) == "0-2 1-3");
  CHECK(format_edges(load_npz({{"edges", array}})) == "0-1 2-3");
  CHECK(format_edges(load_npz({{"adj", array}})) == "0-1");
}

TEST_CASE("npz: two vectors are the sources and the targets") {
  const std::string sources = make_integer_npy({0, 1});
  const std::string targets = make_integer_npy({1, 5});
  CHECK(format_edges(load_npz({{"src", sources}, {"dst", targets}, {"w", targets}})) ==
        "0-1:1 1-5:5");
  const NamedBytes arrays = {{"payer", sources}, {"payee", targets}};
  CHECK_ERROR(load_npz(arrays), "`source` and `target`");
  CHECK(format_edges(load_npz(arrays, {.source = "payer", .target = "payee"})) == "0-1 1-5");
  CHECK_ERROR(load_npz({{"edges", make_npy<float>("<f4", "1, 2", {0.5, 1})}}), "found \"0.5\"");
}

TEST_CASE("npz: edge_attr, edge_type and edge_time are edge columns") {
  const NamedBytes arrays = {kPathEdges,
                             {"edge_attr", make_integer_npy({1, 7, 2, 8, 3, 9}, "3, 2")},
                             {"edge_type", make_character_npy("aab")},
                             {"edge_time", make_integer_npy({4, 5, 6})},
                             {"notes", make_integer_npy({1})}};
  const Dataset data = load_npz(arrays, {.weight = "edge_attr_1"});
  CHECK(format_edges(data) == "0-1:9 1-3:8 2-3:7");
  for (const char* name : {"edge_attr_0", "type", "time"}) CHECK(use_of(data, name) != "none");
  CHECK_CONTAINS(format_diagnostics(data) + "\n", "arrays that are not used: \"notes\"\n");
  CHECK_ERROR(load_npz({kPathEdges, {"edge_type", make_character_npy("ab")}}),
              "has 2 rows, but there are 3 edges");
}

TEST_CASE("npy: big-endian and datetime64 arrays are decoded") {
  CHECK(read_npy(make_npy<char>(">i2", "1,", {1, 2})).get_number(0) == 258);
  CHECK(read_npy(make_npy<std::int64_t>("<M8[D]", "1,", {2})).get_string(0) == "172800");
  CHECK(read_npy(make_npy<std::int64_t>("<M8[ms]", "1,", {1500})).get_number(0) == 1.5);
}

TEST_CASE("npz: duplicate entries of a sparse matrix add up") {
  const NamedBytes arrays = {{"row", make_integer_npy({0, 1, 0, 0, 2, 2})},
                             {"col", make_integer_npy({1, 2, 1, 1, 0, 0})},
                             {"data", make_integer_npy({2, 1, 2, -1, 1, -1})},
                             {"shape", make_integer_npy({3, 3})}};
  CHECK(format_edges(load_npz(arrays)) == "0-1:3 1-2:1");
}

TEST_CASE("npz: two names that differ only in case are rejected") {
  const NamedBytes arrays = {kPathEdges,
                             {"X", make_integer_npy({0, 1, 1, 0, 1, 1, 0, 0}, "4, 2")},
                             {"x", make_integer_npy({0, 1, 1, 0})}};
  CHECK_ERROR(load_npz(arrays), "both \"X\" and \"x\"");
  CHECK(get_dense_features(load_npz(arrays, {.ignore = {"x"}})).size() == 8);
  GraphFiles options = make_version_1_options();
  CHECK(read_graph_arrays({{"adj", [] { return read_npy(kPathEdges.second); }},
                           {"X", [] { return read_npy(make_integer_npy({1, 1, 1, 1}, "4, 1")); }},
                           {"x", [] { return read_npy(make_integer_npy({1, 0, 0, 0}, "4, 1")); }}},
                          options)
            .matrix->get_nonzero_count() == 1);
}

TEST_CASE("npz: a pickled array is named and left out, unless it holds the edges") {
  const std::string pickled = make_npy<char>("|O", "2,", {});
  const Dataset data = load_npz({kPathEdges, kPathLabels, {"class_names", pickled}});
  CHECK(format_labels(data) == "0:0 1:1 2:0 3:1");
  CHECK_CONTAINS(format_diagnostics(data), "\"class_names\": it holds Python objects");
  CHECK_ERROR(load_npz({{"edges", pickled}, kPathLabels}), "\"edges\": it holds Python objects");
}

TEST_CASE("a Matrix Market vector has one label for each node") {
  const TemporaryDirectory directory;
  for (const char* body : {"array integer general\n3 1\n2\n0\n1\n",
                           "coordinate integer general\n1 3 2\n1 1 2\n1 3 1\n"}) {
    const auto path = directory.file("y.mtx", std::string("%%MatrixMarket matrix ") + body);
    CHECK(format_labels(read_edges("0,1\n1,2\n", {.labels = path})) == "0:2 1:0 2:1");
  }
}

TEST_CASE("npz: labels are chosen by name, and a label matrix must be binary") {
  const NamedBytes arrays = {kPathEdges, kPathLabels, {"risk", make_character_npy("ppqq")}};
  CHECK(format_labels(load_npz(arrays, {.label = "risk"})) == "0:p 1:p 2:q 3:q");
  CHECK(format_labels(load_npz({kPathEdges,
                                {"y", make_integer_npy({1, 2, 2, 1})},
                                {"class_names", make_character_npy("pq")}})) == "0:p 1:q 2:q 3:p");
  CHECK_ERROR(load_npz({kPathEdges, {"y", make_integer_npy({0, 1, 1, 0, 2, 1, 3, 0}, "4, 2")}}),
              "row 2 has 2");
  const auto load_fractions = [](float other) {
    return load_npz(
        {kPathEdges, {"y", make_npy<float>("<f4", "4, 2", {1, 0, 0, 1, 1, 0, 0.75, other})}});
  };
  CHECK_CONTAINS(format_diagnostics(load_fractions(0)), "has fractions");
  CHECK_ERROR(load_fractions(0.25), "row 3 has 0.75");
}

TEST_CASE("npz: masks and index arrays give the same split, in the graph's file or in `split`") {
  const TemporaryDirectory directory;
  for (NamedBytes arrays : std::vector<NamedBytes>{{{"train_mask", make_mask_npy({1, 0, 0, 1})},
                                                    {"val_mask", make_integer_npy({0, 0, 1, 0})},
                                                    {"test_mask", make_mask_npy({0, 1, 0, 0})}},
                                                   {{"train_mask", make_integer_npy({3, 0})},
                                                    {"valid_mask", make_integer_npy({2})},
                                                    {"idx_test", make_integer_npy({1})}}}) {
    const auto path = directory.file("split.npz", make_npz(arrays));
    CHECK(format_split(load_npz({kPathEdges, kPathLabels}, {.split = path})) ==
          "train,test,validation,train");
    arrays.insert(arrays.end(), {kPathEdges, kPathLabels});
    CHECK(format_split(load_npz(arrays)) == "train,test,validation,train");
  }
}

TEST_CASE("npz: a split that overlaps or does not fit the nodes is rejected") {
  const auto load_split = [](const std::string& train, const std::string& test) {
    return load_npz({kPathEdges, kPathLabels, {"train_idx", train}, {"test_idx", test}});
  };
  CHECK_ERROR(load_split(make_integer_npy({0, 2}), make_integer_npy({2})), "node \"2\" twice");
  CHECK_ERROR(load_split(make_integer_npy({0}), make_integer_npy({4})), "not one of the 4 nodes");
  CHECK_ERROR(load_split(make_mask_npy({1, 0, 0}), make_integer_npy({2})), "has 3 rows");
  const TemporaryDirectory directory;
  const auto masks = directory.file("s.npz", make_npz({{"train_mask", make_mask_npy({1, 0, 1})}}));
  CHECK_ERROR(read_edges("1,2\n2,3\n", {.split = masks}), "the graph has the ids 1 to 3");
}

TEST_CASE("npy: a split needs evidence of its subsets") {
  const TemporaryDirectory directory;
  const auto load_split = [&](const std::string& name, const std::string& npy) {
    return format_split(load_npz({kPathEdges, kPathLabels}, {.split = directory.file(name, npy)}));
  };
  CHECK(load_split("s.npy", make_integer_npy({1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0}, "3, 4")) ==
        "train,test,validation,train");
  const std::string names("traintest\0val\0\0train", 20);
  CHECK(load_split("s.npy", make_npy<char>("|S5", "4,", {names.begin(), names.end()})) ==
        "train,test,validation,train");
  CHECK_ERROR(load_split("s.npy", make_integer_npy({0, 2, 1, 0})), "does not name its subsets");
  directory.file("test_idx.npy", make_integer_npy({1}));
  CHECK(load_split("train_idx.npy", make_integer_npy({3, 0})) == "train,test,,train");
}

TEST_CASE("npz: the nodes of classes outside the split are unlabelled") {
  const NamedBytes arrays = {kPathEdges,
                             {"y", make_integer_npy({0, 1, 2, 1, 3})},
                             {"train_idx", make_integer_npy({0, 1})},
                             {"test_idx", make_integer_npy({3})}};
  const Dataset data = load_npz(arrays);
  CHECK(format_labels(data) == "0:0 1:1 2: 3:1 4:");
  CHECK_CONTAINS(format_diagnostics(data), "\"2\", \"3\", so their 2 nodes are unlabelled");
  CHECK(load_npz(arrays, {.ignore = {"train_idx", "test_idx"}}).class_names.size() == 4);
}

}  // namespace hopgrad::test
