// NumPy archives for tests.
#pragma once

#include <fmt/format.h>
#include <zip.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "datasets/formats/read_options.hpp"
#include "datasets/io/files.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {

using NamedBytes = std::vector<std::pair<std::string, std::string>>;

inline std::string make_npz(const NamedBytes& arrays, const std::string& extension = ".npy") {
  const TemporaryDirectory directory;
  zip_t* zip = zip_open((directory / "zip").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, bytes] : arrays) {
    zip_file_add(zip, (name + extension).c_str(),
                 zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
  }
  zip_close(zip);
  return read_file(directory / "zip", 1 << 20);
}

// `shape` defaults to a vector.
inline std::string make_integer_npy(const std::vector<std::int64_t>& values,
                                    const std::string& shape = "") {
  return make_npy("<i8", shape.empty() ? fmt::format("{},", values.size()) : shape, values);
}

// A 3 x 3 matrix with the values 2 and 0.5.
inline std::string make_scipy_npz(const std::string& format, NamedBytes index_arrays) {
  index_arrays.emplace_back("format", make_npy<char>("|S3", "", {format.begin(), format.end()}));
  index_arrays.emplace_back("shape", make_integer_npy({3, 3}));
  index_arrays.emplace_back("data", make_npy<double>("<f8", "2,", {2, 0.5}));
  return make_npz(index_arrays);
}

// Options that read files for a model of reader version 1.
inline GraphFiles make_version_1_options(bool is_weighted = false) {
  GraphFiles options{.load_features = false};
  options.like.emplace().reader_version = 1;
  options.like->weighted = is_weighted;
  return options;
}

}  // namespace hopgrad::test
