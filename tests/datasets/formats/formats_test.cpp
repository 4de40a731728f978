#include "datasets/formats/npy.hpp"
#include "datasets/io/files.hpp"
#include "datasets/load.hpp"
#include "datasets/split.hpp"
#include "engine/random.hpp"
#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/parsers.hpp"

namespace hopgrad::test {
namespace {

constexpr const char* kMatrixMarketBanner =
    "%%MatrixMarket matrix coordinate real general\n%note\n";

}  // namespace

TEST_CASE("one weighted, directed graph reads the same from every format") {
  const std::map<std::string, std::string> files = {
      {"a.mtx", std::string(kMatrixMarketBanner) + "3 3 2\n1 2 2\n2 3 .5\n"},
      {"b.MTX", "%%MatrixMarket matrix array real general\n3 3\n0\n0\n0\n2\n0\n0\n0\n0.5\n0\n"},
      {"c.npy", make_npy<std::uint16_t>("<f2", "3, 3", {0, 0x4000, 0, 0, 0, 0x3800, 0, 0, 0})},
      {"csr.npz", make_scipy_npz("csr", {{"indptr", make_integer_npy({0, 1, 2, 2})},
                                         {"indices", make_integer_npy({1, 2})}})},
      {"csc.npz", make_scipy_npz("csc", {{"indptr", make_integer_npy({0, 0, 1, 2})},
                                         {"indices", make_integer_npy({0, 1})}})},
      {"coo.npz", make_scipy_npz("coo", {{"row", make_integer_npy({0, 1})},
                                         {"col", make_integer_npy({1, 2})}})},
      {"d.gml",
       "Creator \"x [\"\ngraph [ directed 1\n# note\nnode [ id 5 label \"0\" graphics [ x 1 ] ]\n"
       "node [ id 6 label \"&#49;\" ] node [ id 7 label \"2\" ]\n"
       "edge [ source 5 target 6 weight 2 ] edge [source 6 target 7 weight 0.5]]"},
#ifdef HOPGRAD_GRAPHML
      {"e.graphml",
       "<graphml><key id='w' for='edge' attr.name='weight'><default>2</default></key>"
       "<graph edgedefault='directed'><node id='0'/><edge source='0' target='&#49;'/>"
       "<edge source='1' target='2'><data key='w'> 0.5 </data></edge></graph></graphml>"},
#endif
  };
  for (const auto& file : files) {
    CAPTURE(file.first);
    CHECK(format_edges(read_edges(file.second, {.direction = Direction::directed}, file.first)) ==
          "0>1:2 1>2:0.5");
    CHECK(format_edges(read_edges(file.second, {.ignore = {"weight"}}, file.first)) == "0-1 1-2");
  }
}

TEST_CASE("lists of pairs and of neighbours are edges") {
  CHECK(format_edges(read_edges(make_npy<std::int64_t>("<i8", "3, 2", {7, 8, 8, INT64_MAX, 8, 7}),
                                {}, "a.npy")) == "7-8 8-9223372036854775807");
  CHECK(format_edges(read_edges(make_npy<std::int8_t>("|i1", "2, 3", {1, 2, 3, 2, 3, -4}), {},
                                "a.npy")) == "1-2 2-3 3--4");
  const Dataset lists = read_edges("#x.py\n# GMT today\n#\na b c\nb\nd\n", {}, "a.adjlist");
  CHECK(format_edges(lists) == "a-b a-c");
  CHECK(lists.graph.get_node_count() == 4);
}

TEST_CASE("an archive holds a complete data set, and `labels` overrides its labels") {
  const TemporaryDirectory directory;
  directory.file("all.npz",
                 make_npz({{"edges", make_npy<std::int64_t>("<i8", "1, 2", {0, 2})},
                           {"node_features", make_npy<float>("<f4", "3, 1", {0, 1, 1})},
                           {"node_labels", make_integer_npy({1, -1, 0})},
                           {"class_names", make_npy<char32_t>("<U1", "2,", {U'x', U'é'})},
                           {"train_masks", make_npy<char>("|b1", "2, 3", {1, 0, 0, 0, 0, 1})},
                           {"test_masks", make_npy<char>("|b1", "2, 3", {0, 0, 1, 1, 0, 0})},
                           {"extra", make_npy<char>("|O", "", {})}}));
  const Dataset data = load_dataset(directory.path());
  CHECK(format_edges(data) == "0-2");
  CHECK(format_labels(data) == "0:é 1: 2:x");
  CHECK(get_dense_features(data) == Numbers{0, 1, 1});
  CHECK(get_subset_names(data.split, 3) == std::vector<std::string_view>{"train", "", "test"});
  CHECK(format_labels(load_dataset(directory / "all.npz", {}, {},
                                   {.labels = directory.file("mine", "1,y\n")})) == "0: 1:y 2:");
}

TEST_CASE("features read the same from a table, JSON, a matrix and word2vec text") {
  const TemporaryDirectory directory;
  for (const auto& file : std::map<std::string, std::string>{
           {"f.csv", "id,x,y\n1,0,1\n0,1,1\n"},
           {"words.json", R"({"1": [1], "0": [1, 0, 1]})"},
           {"vectors.json", R"({"0": [1, 1], "1": [0, 1]})"},
           {"f.npy", make_npy<char>("|b1", "2, 2", {1, 1, 0, 1})},
           {"f.mtx", std::string(kMatrixMarketBanner) + "2 2 3\n2 2 1\n1 2 1\n1 1 1\n"},
           {"f.emb", "2 2\n1 0 1\n0 1 1\n"}}) {
    CAPTURE(file.first);
    CHECK(get_dense_features(
              read_edges("0,1\n", {.features = directory.file(file.first, file.second)})) ==
          Numbers{1, 1, 0, 1});
  }
}

TEST_CASE("a corrupt file or a false header is rejected") {
  const auto get_rejection = [](const std::string& name, const std::string& bytes) {
    return capture_error_message([&] { read_edges(bytes, {}, name); });
  };
  const std::string market = kMatrixMarketBanner;
  CHECK_CONTAINS(get_rejection("a.mtx", market + "1000000000 1000000000 1\n1 2 1\n"),
                 "claims 1000000000 rows");
  CHECK_CONTAINS(get_rejection("a.mtx", market + "3 3 1000000000\n1 2 1\n"),
                 "claims 1000000000 entries, but has 1");
  CHECK_CONTAINS(get_rejection("a.mtx", market + "3 3 1\n1 4 1\n"),
                 "on line 4, 4 is not an integer from 1 to 3");
  CHECK_CONTAINS(get_rejection("a.mtx", market + "3 3 2\n1 2 1\n2 3 -1\n"), "on line 5, ");
  CHECK_CONTAINS(get_rejection("a.npy", make_npy_header(1'000'000'000, 2)),
                 "claims 1000000000 rows");
  CHECK_CONTAINS(get_rejection("a.npy", make_npy_header(1'000'000'000, 0)),
                 "a 1000000000 by 0 matrix");
  CHECK_CONTAINS(get_rejection("a.npy", make_npy<char>("|O", "1,", {})), "never unpickled");
  const std::string archive =
      make_scipy_npz("coo", {{"row", make_integer_npy({0, 1})}, {"col", make_integer_npy({1, 9})}});
  CHECK_CONTAINS(get_rejection("a.npz", archive), "a sparse matrix is corrupt");
  CHECK_CONTAINS(get_rejection("a.npz", archive.substr(0, archive.size() - 30)),
                 "not a zip archive");
  CHECK_CONTAINS(get_rejection("a.gml", "graph [\nnode [ id 1 ]\nedge [ source 1"),
                 "on line 3, it is truncated");
  CHECK_CONTAINS(get_rejection("a.gml", "graph [ x " + std::string(1'000'000, '[')), "truncated");
  CHECK_CONTAINS(get_rejection("a.mat", "not a matrix"), "a.mat\": ");
#ifdef HOPGRAD_GRAPHML
  CHECK_CONTAINS(get_rejection("a.graphml", "<graphml>\n<graph>\n<node id='a'"),
                 "on line 3, its XML is corrupt");
  CHECK(
      read_edges("<!DOCTYPE g [<!ENTITY e 'x'>]><graphml><graph><node id='&e;'/></graph></graphml>",
                 {}, "a.graphml")
          .ids == Strings{"&e;"});
#endif
}

TEST_CASE("every parser reads or rejects its samples when they are truncated or mutated") {
  Random random(0, Stream::checks);
  for (const Parser& parser : parsers()) {
    CAPTURE(parser.name);
    int rejection_count = 0;
    for (const std::string& sample : parser.samples) {
      CHECK_NOTHROW(parser.read(sample));
      for (int trial = 0; trial < 600; ++trial) {
        std::string mutated = sample;
        // Copies of its own bytes are far likelier to mean something than random ones.
        for (Size i = random.draw_integer(3); i >= 0; --i) {
          mutated[random.draw_integer(std::ssize(sample))] =
              sample[random.draw_integer(std::ssize(sample))];
        }
        if (trial % 4 == 0) mutated.resize(random.draw_integer(std::ssize(sample)));
        CAPTURE(mutated);
        rejection_count += int(capture_error_message([&] { parser.read(mutated); }) != "no error");
      }
    }
    CHECK(rejection_count > 200);
  }
}

TEST_CASE("real data: every graph and format loads as it is" *
          doctest::skip(!has_real_data() ||
                        !exists(DatasetCache::from_environment().directory / "formats"))) {
  const std::map<std::string, std::vector<Size>> sizes = {
      {"actor", {7600, 26659, 932, 5}},
      {"amazon_photo", {7650, 119081, 745, 8}},
      {"tolokers", {11758, 519000, 10, 2}},
      {"com_dblp", {317080, 1049866, 0, 5000}},
      {"formats/adjacency_list", {34, 78, 0, 0}},
      {"formats/gml", {77, 254, 0, 0}},
      {"formats/gnn_benchmark", {2708, 5278, 1433, 7}},
      {"formats/linqs", {2708, 5278, 1433, 7}},
      {"formats/matlab", {2708, 5278, 1433, 7}},
      {"formats/matrix_market/karate.mtx", {34, 78, 0, 0}},
      {"formats/scipy", {4039, 88234, 1406, 46}},
      {"formats/snap", {36692, 183831, 0, 0}},
      {"formats/word2vec", {34, 77, 128, 0}}};
  const std::filesystem::path directory = DatasetCache::from_environment().directory;
  for (const auto& entry : sizes) {
    CAPTURE(entry.first);
    const Dataset data = load_dataset(directory / entry.first);
    CHECK(std::vector{data.graph.get_node_count(), data.edge_counts.distinct,
                      data.graph.features.columns, data.classes()} == entry.second);
  }
  const Dataset pages = load_dataset(directory / "facebook", {}, {}, {.label = "page_type"});
  CHECK(std::vector{pages.edge_counts.distinct, pages.graph.features.columns, pages.classes()} ==
        std::vector<Size>{170823, 4714, 4});
  CHECK(load_dataset(directory / "formats/neptune", {}, {},
                     {.label = "country", .ignore = {"region"}})
            .classes() == 232);
  CHECK(load_dataset(directory / "formats/graphml").graph.get_node_count() == 47);
  CHECK_ERROR(load_dataset(directory / "formats/matrix_market/west0067.mtx"), "negative");
}

}  // namespace hopgrad::test
