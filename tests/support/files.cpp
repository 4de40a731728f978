#include "tests/support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "datasets/formats/planetoid.hpp"
#include "datasets/load.hpp"

namespace hopgrad::test {
namespace {

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string integer(Size value) { return "J" + raw(std::vector{Index(value)}); }
std::string text(const std::string& bytes) {
  return "T" + raw(std::vector{Index(bytes.size())}) + bytes;
}
std::string tuple(const std::string& items) { return "(" + items + "t"; }
std::string document(const std::string& root) { return "\x80\x02" + root + "."; }

template <class T>
std::string array(const std::string& shape, const std::vector<T>& values) {
  const std::string dtype =
      "cnumpy\ndtype\n" + tuple(text(std::is_same_v<T, float> ? "f4" : "i4")) + "R" +
      tuple(integer(3) + text("<") + "NNN" + integer(-1) + integer(-1) + integer(0)) + "b";
  return "cnumpy.core.multiarray\n_reconstruct\n" + tuple("cnumpy\nndarray\n") + "R" +
         tuple(integer(1) + tuple(shape) + dtype + "\x89" + text(raw(values))) + "b";
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "hopgrad-test-XXXXXX";
  if (!mkdtemp(name.data())) throw Error("cannot create " + name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryDirectory::file(const std::string& name,
                                               const std::string& bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

bool has_real_data() {
  const std::vector<NamedDataset> all = list_named_datasets();
  return std::all_of(all.begin(), all.end(), [](const NamedDataset& set) { return set.present; });
}

std::string pickle_matrix(const std::vector<std::vector<float>>& rows) {
  std::vector<float> values;
  for (const auto& row : rows) values.insert(values.end(), row.begin(), row.end());
  return document(array(integer(std::ssize(rows)) + integer(std::ssize(rows[0])), values));
}

std::string pickle_sparse_matrix(const Csr& matrix) {
  const auto field = [](const std::string& name, const auto& values) {
    return text(name) + array(integer(std::ssize(values)), values);
  };
  return document("cscipy.sparse.csr\ncsr_matrix\n)\x81}(" + text("_shape") +
                  tuple(integer(matrix.get_row_count()) + integer(matrix.columns)) +
                  field("indptr", matrix.offsets) + field("indices", matrix.indices) +
                  field("data", matrix.values) + "ub");
}

std::string pickle_lists(const std::vector<std::vector<int>>& neighbours) {
  std::string items;
  for (Size node = 0; node < std::ssize(neighbours); ++node) {
    items += integer(node) + "](";
    for (const int neighbour : neighbours[node]) items += integer(neighbour);
    items += "e";
  }
  return document("ccollections\ndefaultdict\nc__builtin__\nlist\n\x85R(" + items + "u");
}

PlanetoidFiles make_tiny_planetoid() {
  return {{"graph", pickle_lists({{1, 1, 2}, {0, 1}, {0, 3}, {2}, {}, {3}})},
          {"allx", pickle_sparse_matrix({3, {0, 1, 3, 4}, {0, 1, 2, 0}, {1, 2, 3, 4}})},
          {"tx", pickle_sparse_matrix({3, {0, 1, 2}, {2, 1}, {5, 6}})},
          {"ally", pickle_matrix({{1, 0}, {0, 1}, {1, 0}})},
          {"y", pickle_matrix({{1, 0}, {0, 1}})},
          {"ty", pickle_matrix({{0, 1}, {1, 0}})},
          {"test.index", "5\n3\n"}};
}

void write_planetoid(const PlanetoidFiles& files, const std::filesystem::path& directory,
                     const std::string& name) {
  for (const auto& [part, bytes] : files) {
    std::ofstream(directory / make_planetoid_name(name, part), std::ios::binary) << bytes;
  }
}

}  // namespace hopgrad::test
