#include "datasets/formats/planetoid.hpp"

#include "datasets/formats/pickle.hpp"
#include "datasets/load.hpp"
#include "datasets/summary.hpp"
#include "tests/support/files.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

using Indices = std::vector<Index>;

Dataset read_with(const std::string& part, const std::string& bytes) {
  PlanetoidFiles files = make_tiny_planetoid();
  files[part] = bytes;
  const TemporaryDirectory directory;
  write_planetoid(files, directory.path());
  return load_dataset(directory.path());
}

}  // namespace

TEST_CASE("Planetoid test rows go to the nodes that the index lists") {
  for (const char* index : {"5\n3\n", "5\r\n3",
                            "\xEF\xBB\xBF"
                            "5\r\r3 \n\n"}) {
    const Dataset data = read_with("test.index", index);
    CHECK(data.graph.features.to_csr().offsets == Indices{0, 1, 3, 4, 5, 5, 6});
    CHECK(data.graph.features.to_csr().indices == Indices{0, 1, 2, 0, 1, 2});
    CHECK(data.graph.features.to_csr().values == std::vector<float>{1, 2, 3, 4, 6, 5});
    CHECK(data.graph.adjacency.indices == Indices{1, 2, 0, 0, 3, 2, 5, 3});
    CHECK(data.labels.indices == Indices{0, 1, 0, 0, 1});
    CHECK(data.labels.row(4).empty());
    CHECK(std::vector{data.split.train, data.split.validation, data.split.test} ==
          std::vector<Indices>{{0, 1}, {2}, {3, 5}});

    const Summary summary = summarise_dataset(data);
    CHECK(std::vector{summary.isolated_nodes, summary.components, summary.largest_component,
                      summary.largest_degree} == std::vector<Size>{1, 2, 5, 2});
  }
}

TEST_CASE("Planetoid files that do not fit each other are rejected by name") {
  CHECK_ERROR(read_with("test.index", "5\n5\n"), "ind.tiny.test.index\": entry 2 is \"5\"");
  CHECK_ERROR(read_with("test.index", "5\n"), "it has 1 nodes, but tx has 2");
  CHECK_ERROR(read_with("graph", pickle_lists({{7}})), "from 0 to 7 leaves");
  CHECK_ERROR(read_with("tx", pickle_sparse_matrix({4, {0}})), "4 features, but allx has 3");
  CHECK_ERROR(read_with("tx", pickle_sparse_matrix({3, {0, 1}, {0}, {NAN}})), "out-of-range value");
  CHECK_ERROR(read_with("ty", pickle_matrix({{1, 1}, {0, 1}})), "exactly one class");
  CHECK_ERROR(read_with("ty", pickle_matrix({{1}, {0}})), "1 classes, but ally has 2");
  CHECK_ERROR(read_with("allx", pickle_matrix({{1}})), "does not hold a SciPy CSR matrix");
  CHECK_ERROR(read_with("ally", "<!DOCTYPE html>"), "ind.tiny.ally\": it is not a Python pickle");
}

TEST_CASE("a pickle that names any other class is rejected") {
  CHECK_ERROR(pickle::read_matrix("\x80\x02"
                                  "cbuiltins\nprint\n)R."),
              "refers to \"builtins.print\"");
}

TEST_CASE("a pickle that is truncated anywhere is rejected") {
  const std::string whole = make_tiny_planetoid().at("allx");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(pickle::read_sparse_matrix(whole.substr(0, size)), Error);
  }
}

TEST_CASE("a data set is found by its directory or by any of its files") {
  const TemporaryDirectory directory;
  write_planetoid(make_tiny_planetoid(), directory.path(), "my.graph");
  CHECK(load_dataset(directory.path()).name == "my.graph");
  write_planetoid(make_tiny_planetoid(), directory.path(), "other");
  CHECK_ERROR(load_dataset(directory.path()), "holds 2 data sets");
  CHECK(load_dataset(directory / "ind.other.test.index").name == "other");
  std::filesystem::remove(directory / "ind.other.ty");
  CHECK_ERROR(load_dataset(directory / "ind.other.y"), "ind.other.ty\": No such file");
  CHECK_THROWS_AS(load_dataset(directory / "absent"), UsageError);
}

TEST_CASE("real data: the named graphs have their published sizes" *
          doctest::skip(!has_real_data())) {
  const auto sizes = [](const char* name) {
    const Dataset data = load_dataset(name);
    return std::vector<Size>{data.graph.get_node_count(),  data.edge_counts.distinct,
                             data.graph.features.columns,  data.classes(),
                             std::ssize(data.split.train), std::ssize(data.split.validation),
                             std::ssize(data.split.test)};
  };
  CHECK(sizes("cora") == std::vector<Size>{2708, 5278, 1433, 7, 140, 500, 1000});
  CHECK(sizes("citeseer") == std::vector<Size>{3327, 4552, 3703, 6, 120, 500, 1000});
  CHECK(sizes("pubmed") == std::vector<Size>{19717, 44324, 500, 3, 60, 500, 1000});
  CHECK(sizes("blogcatalog") == std::vector<Size>{10312, 333983, 0, 39, 0, 0, 0});
  CHECK(sizes("ppi") == std::vector<Size>{3890, 37845, 0, 50, 0, 0, 0});
  CHECK(sizes("wikipedia") == std::vector<Size>{4777, 92295, 0, 40, 0, 0, 0});
  CHECK(sizes("wiki") == std::vector<Size>{2405, 11596, 0, 17, 0, 0, 0});
}

}  // namespace hopgrad::test
