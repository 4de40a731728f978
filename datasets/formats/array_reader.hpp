// The state shared by the functions that turn a file's arrays into edges, features, labels and a
// split: which arrays are used, and how many nodes there are.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/formats/matrix_data.hpp"
#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

// The usual names of an array, in lower case and by priority.
struct ArrayAliases {
  std::vector<std::string> since_version_1, since_version_2;
};

struct NamedMatrix {
  std::string name;
  MatrixData data;
  bool is_from_matlab;
};

class ArrayReader {
 public:
  // Arrays that `options.ignore` names count as used.
  ArrayReader(const StoredMatrices& matrices, const GraphFiles& options);

  const GraphFiles& get_options() const { return options_; }
  bool is_version_1() const { return options_.uses_first_reader(); }

  // These return an unused array, or null. They throw if two names differ only in case.
  const StoredMatrix* find_by_alias(const ArrayAliases& aliases) const;
  const StoredMatrix* find_by_name(const std::string& name) const;

  // The only unused array or, in a MATLAB file, the only numeric variable; otherwise null.
  const StoredMatrix* find_only_matrix() const;

  std::vector<const StoredMatrix*> list_unused() const;
  std::string format_unused_names() const;

  // Errors name the array.
  NamedMatrix read_matrix(const StoredMatrix& stored, std::string_view role);

  // Returns nothing if `stored` is null or, with a warning, has an unsupported type.
  std::optional<NamedMatrix> read_optional_matrix(const StoredMatrix* stored,
                                                  std::string_view role);

  void mark_used(const StoredMatrix& stored, std::string_view role);

  // Unset while no array has a row for each node; ids are then opaque.
  std::optional<Size> get_node_count() const { return node_count_; }

  // The first call gives the nodes the ids 0, 1, ..., unless they have ids. Later calls throw if
  // `count`, the number of rows of the array `name`, differs.
  void set_node_count(Size count, std::string_view name);

  // Whether the node indices in `arrays`, which belong to `matrix`, start at 0 or at 1. Needs the
  // node count. Throws if a MATLAB file's indices fit both.
  Index infer_first_index(const NamedMatrix& matrix, const std::vector<const Array*>& arrays);

  // Adds a warning that names the unused arrays, and returns `contents`.
  ParsedFile finish_file();

  ParsedFile contents;

 private:
  const StoredMatrices& matrices_;
  const GraphFiles& options_;
  std::vector<bool> is_used_;
  std::optional<Size> node_count_;
  std::optional<Index> first_index_;
};

}  // namespace hopgrad
