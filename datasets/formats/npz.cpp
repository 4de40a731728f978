#include "datasets/formats/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <map>
#include <memory>

#include "datasets/formats/npy.hpp"
#include "datasets/io/decompression.hpp"
#include "datasets/io/files.hpp"
#include "datasets/text/string_index.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/unsupported.hpp"

namespace hopgrad {
namespace {

class NpzArchive {
 public:
  explicit NpzArchive(const std::filesystem::path& path)
      : compressed_(read_file(path, kMaxMatrixBytes)) {
    zip_source_t* source =
        zip_source_buffer_create(compressed_.data(), compressed_.size(), 0, nullptr);
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!zip_) {
      zip_source_free(source);
      if (!compressed_.starts_with("PK")) reject_unsupported_format(compressed_, path);
      throw Error("it is truncated, or is not a zip archive");
    }
    std::uintmax_t total_size = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
      zip_stat_t entry;
      if (zip_stat_index(zip_.get(), i, 0, &entry) != 0) throw Error("its directory is corrupt");
      const std::string_view name = entry.name;
      if (!to_lower_case(name).ends_with(".npy")) continue;
      names_.emplace_back(name.substr(0, name.size() - 4));
      entries_[names_.back()] = entry;
      total_size += std::min<std::uintmax_t>(entry.size, kMaxMatrixBytes + 1);
    }
    if (names_.empty()) reject_unsupported_format(compressed_, path);
    if (total_size > compressed_.size()) check_decompressed_size(total_size, compressed_.size());
    if (total_size > kMaxMatrixBytes) throw Error("it decompresses beyond the limit of 16 GiB");
  }

  const std::vector<std::string>& get_names() const { return names_; }
  bool has_array(const std::string& name) const { return entries_.contains(name); }

  Array read_array(const std::string& name) const {
    if (!has_array(name)) throw Error(fmt::format("it has no array named {:?}", name));
    const zip_stat_t& entry = entries_.at(name);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(zip_.get(), entry.index, 0), zip_fclose);
    // libzip verifies the checksum on a read past the end.
    std::string bytes(entry.size + 1, '\0');
    if (!file || zip_fread(file.get(), bytes.data(), entry.size) != zip_int64_t(entry.size) ||
        zip_fread(file.get(), &bytes.back(), 1) != 0) {
      throw Error("its compressed data is corrupt");
    }
    bytes.pop_back();
    return read_npy(std::move(bytes));
  }

  SparseEntries read_sparse_matrix(const std::string& prefix) const {
    const std::vector<Index> shape = read_indices(prefix + "shape");
    std::string format = has_array(prefix + "row") ? "coo" : "csr";
    if (has_array(prefix + "format")) {
      const Array stored_format = read_array(prefix + "format");
      if (stored_format.size() == 1) format = stored_format.get_string(0);
    }
    if (shape.size() != 2 || (format != "csr" && format != "csc" && format != "coo")) {
      throw UnsupportedArrayError(fmt::format(
          "expected a sparse matrix of 2 dimensions as CSR, CSC or COO, found {} as {:?}; save "
          "the result of tocsr()",
          shape.size(), format));
    }
    SparseEntries matrix{shape[0], shape[1]};
    matrix.values = read_array(prefix + "data").values();
    if (format == "coo") {
      matrix.row_indices = read_indices(prefix + "row");
      matrix.column_indices = read_indices(prefix + "col");
      return matrix;
    }
    matrix.row_indices = expand_row_offsets(
        read_indices(prefix + "indptr"), shape[format == "csr" ? 0 : 1], std::ssize(matrix.values));
    matrix.column_indices = read_indices(prefix + "indices");
    if (format == "csc") std::swap(matrix.row_indices, matrix.column_indices);
    return matrix;
  }

 private:
  std::vector<Index> read_indices(const std::string& name) const {
    const Array array = read_array(name);
    std::vector<Index> indices(array.size());
    for (Size i = 0; i < array.size(); ++i) indices[i] = array.get_index(i);
    return indices;
  }

  std::string compressed_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
  std::vector<std::string> names_;
  std::map<std::string, zip_stat_t> entries_;
};

}  // namespace

StoredMatrices read_npz(const std::filesystem::path& path) {
  const auto archive = std::make_shared<const NpzArchive>(path);
  StoredMatrices matrices;
  StringIndex component_names;
  for (const std::string& name : archive->get_names()) {
    if (!name.ends_with("shape")) continue;
    const std::string prefix = name.substr(0, name.size() - 5);
    if (!archive->has_array(prefix + "data")) continue;
    for (const char* component :
         {"shape", "data", "indices", "indptr", "row", "col", "offsets", "format", "_is_array"}) {
      component_names.add(prefix + component);
    }
    matrices.push_back({std::string(trim_whitespace(prefix, "._")), [archive, prefix] {
                          return MatrixData(archive->read_sparse_matrix(prefix));
                        }});
  }
  for (const std::string& name : archive->get_names()) {
    if (component_names.find(name)) continue;
    matrices.push_back({name, [archive, name] { return MatrixData(archive->read_array(name)); }});
  }
  return matrices;
}

}  // namespace hopgrad
