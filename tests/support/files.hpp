// Directories and data files for tests.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "engine/csr.hpp"

namespace hopgrad::test {

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  // Writes a file in the directory, and returns its path.
  std::filesystem::path file(const std::string& name, const std::string& bytes) const;

 private:
  std::filesystem::path path_;
};

// Whether every named data set can be read without a download.
bool has_real_data();

// A .npy file. `shape` is as Python writes it, such as "2, 3".
template <class T>
std::string make_npy(const std::string& type, const std::string& shape,
                     const std::vector<T>& values) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + "), }\n";
  return std::string("\x93NUMPY\x01\x00", 8) + char(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

// Pickles as Python 2 wrote them.
std::string pickle_matrix(const std::vector<std::vector<float>>& rows);
std::string pickle_sparse_matrix(const Csr& matrix);
std::string pickle_lists(const std::vector<std::vector<int>>& neighbours);

// A Planetoid data set of six nodes, by part. Nodes 0 and 1 train, 2 validates, and 5 and 3 test,
// in that order; node 4 has neither features nor a label.
using PlanetoidFiles = std::map<std::string, std::string>;
PlanetoidFiles make_tiny_planetoid();
void write_planetoid(const PlanetoidFiles& files, const std::filesystem::path& directory,
                     const std::string& name = "tiny");

}  // namespace hopgrad::test
