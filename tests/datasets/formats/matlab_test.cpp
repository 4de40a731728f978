#ifdef HOPGRAD_MATLAB

#include <matio.h>

#include <array>

#include "datasets/split.hpp"
#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

// `values` are in column-major order.
matvar_t* make_matlab_matrix(const char* name, std::size_t row_count, std::vector<double> values) {
  std::array dimensions = {row_count, values.size() / row_count};
  return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, dimensions.data(), values.data(), 0);
}

matvar_t* make_matlab_characters(const char* name, std::size_t row_count, std::u16string units) {
  std::array dimensions = {row_count, units.size() / row_count};
  return Mat_VarCreate(name, MAT_C_CHAR, MAT_T_UINT16, 2, dimensions.data(), units.data(), 0);
}

matvar_t* make_matlab_cells(const char* name, std::vector<matvar_t*> cells) {
  std::array dimensions = {std::size_t{1}, cells.size()};
  return Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, dimensions.data(),
                       static_cast<void*>(cells.data()), 0);
}

// The edge 0-1 among 3 nodes.
matvar_t* make_matlab_adjacency(const char* name) {
  return make_matlab_matrix(name, 3, {0, 1, 0, 1, 0, 0, 0, 0, 0});
}

// Frees `variables`.
std::string make_mat_file(const std::vector<matvar_t*>& variables, mat_ft version = MAT_FT_MAT5) {
  const TemporaryDirectory directory;
  mat_t* file = Mat_CreateVer((directory / "a.mat").c_str(), nullptr, version);
  for (matvar_t* variable : variables) {
    REQUIRE(Mat_VarWrite(file, variable, MAT_COMPRESSION_ZLIB) == 0);
    Mat_VarFree(variable);
  }
  Mat_Close(file);
  return read_file(directory / "a.mat", 1 << 20);
}

Dataset load_mat(const std::vector<matvar_t*>& variables, const GraphFiles& options = {}) {
  return read_edges(make_mat_file(variables), options, "a.mat");
}

}  // namespace

TEST_CASE("mat: cell arrays and character matrices are labels and node names") {
  for (const mat_ft version : {MAT_FT_MAT5, MAT_FT_MAT73}) {
    const std::string bytes = make_mat_file(
        {make_matlab_adjacency("A"), make_matlab_characters("node_names", 3, u"abcx  "),
         make_matlab_cells("labels", {make_matlab_characters(nullptr, 1, u"caf\u00e9"),
                                      make_matlab_characters(nullptr, 1, u"bar"),
                                      make_matlab_matrix(nullptr, 1, {7})})},
        version);
    CHECK(format_labels(read_edges(bytes, {}, "a.mat")) == "b:bar c:7 ax:café");
    CHECK(read_edges(bytes, make_version_1_options(), "a.mat").ids == Strings{"0", "1", "2"});
  }
}

TEST_CASE("mat: a variable that cannot be read is named") {
  const Dataset data = load_mat(
      {make_matlab_adjacency("A"), make_matlab_cells("labels", {make_matlab_adjacency(nullptr)})});
  CHECK_CONTAINS(format_diagnostics(data), "\"labels\": it is a cell array");
}

TEST_CASE("mat: the only numeric variable is used beside strings and the data of objects") {
  const Dataset data =
      load_mat({make_matlab_characters("title", 1, u"pairs"),
                make_matlab_matrix("links", 1, {4, 5}), make_matlab_matrix("", 1, {1, 2, 3})});
  CHECK(format_edges(data) == "4-5");
  CHECK_CONTAINS(format_diagnostics(data) + "\n", "not used: \"title\"\n");
}

TEST_CASE("mat: the fields of a struct are arrays, and features may be transposed") {
  std::array dimensions = {std::size_t{1}, std::size_t{1}};
  std::array fields = {"A", "X", "key"};
  matvar_t* problem = Mat_VarCreateStruct("Problem", 2, dimensions.data(), fields.data(), 3);
  Mat_VarSetStructFieldByName(problem, "A", 0, make_matlab_adjacency("A"));
  Mat_VarSetStructFieldByName(problem, "X", 0, make_matlab_matrix("X", 2, {1, 0, 1, 1, 0, 0}));
  Mat_VarSetStructFieldByName(problem, "key", 0, make_matlab_matrix("key", 1, {7, 8, 9}));
  const Dataset data = load_mat({problem}, {.id = "key"});
  CHECK(format_edges(data) == "7-8");
  CHECK(get_dense_features(data) == Numbers{1, 0, 1, 1, 0, 0});
}

TEST_CASE("mat: without a usual name, each square matrix is a relation") {
  const std::string bytes = make_mat_file(
      {make_matlab_adjacency("net_a"), make_matlab_matrix("net_b", 3, {0, 0, 0, 0, 0, 1, 0, 1, 0}),
       make_matlab_matrix("features", 3, {0, 0, 1, 0, 0, 0, 1, 0, 0})});
  const Dataset data = read_edges(bytes, {}, "a.mat");
  CHECK(format_edges(data) == "0-1 1-2");
  CHECK(use_of(data, "type") != "none");
  CHECK_CONTAINS(format_diagnostics(data), "is a relation: \"net_a\", \"net_b\"");
  CHECK(format_edges(read_edges(bytes, {.ignore = {"net_a"}}, "a.mat")) == "1-2");
}

TEST_CASE("mat: node indices start at 0 or at 1 by evidence, else they are rejected") {
  const auto load_pair = [](double source, double target) {
    return format_edges(load_mat({make_matlab_matrix("edges", 1, {source, target}),
                                  make_matlab_matrix("labels", 3, {1, 2, 1})}));
  };
  CHECK(load_pair(0, 2) == "0-2");
  CHECK(load_pair(2, 3) == "1-2");
  CHECK_ERROR(load_pair(1, 2), "may start at 0 or at 1");

  const TemporaryDirectory directory;
  const auto load_split = [&](double train, double test) {
    const auto path =
        directory.file("s.mat", make_mat_file({make_matlab_matrix("trainIdx", 1, {train}),
                                               make_matlab_matrix("testIdx", 1, {test})}));
    const Dataset data = load_mat(
        {make_matlab_adjacency("A"), make_matlab_matrix("labels", 3, {1, 2, 1})}, {.split = path});
    return std::pair(data.split.train.at(0), data.split.test.at(0));
  };
  CHECK(load_split(0, 2) == std::pair(0, 2));
  CHECK(load_split(1, 3) == std::pair(0, 2));
  CHECK_ERROR(load_split(1, 2), "may start at 0 or at 1");
}

}  // namespace hopgrad::test

#endif
