// The matrices in a file, by name. Each is read on demand.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "datasets/formats/array.hpp"

namespace hopgrad {

// A sparse matrix in coordinate form.
struct SparseEntries {
  Size rows = 0, columns = 0;
  std::vector<Index> row_indices = {}, column_indices = {};
  std::vector<float> values = {};
  std::vector<Size> lines = {};  // of each entry, in a text file
  bool is_symmetric = false;     // each entry (i, j) also stands for (j, i)
};

using MatrixData = std::variant<Array, SparseEntries>;

struct StoredMatrix {
  std::string name;  // empty in a format without names; "Problem.A" for a field of a struct
  std::function<MatrixData()> read;
  bool is_from_matlab = false;   // so its indices may start at 0 or at 1
  bool needs_version_2 = false;  // reader version 1 skipped strings and structs in MATLAB files
};

using StoredMatrices = std::vector<StoredMatrix>;  // in the order of the file

Size get_row_count(const MatrixData& matrix);
Size get_column_count(const MatrixData& matrix);
void transpose_matrix(MatrixData& matrix);

// Returns the row of each entry of a compressed matrix, whose rows start at `offsets`.
std::vector<Index> expand_row_offsets(const std::vector<Index>& offsets, Size row_count,
                                      Size entry_count);

// Returns the entries with validated indices; of a dense matrix, the nonzero ones.
SparseEntries list_entries(MatrixData matrix);

// Sorts the entries by row and column, and adds up those of one position, as SciPy does.
void sum_duplicate_entries(SparseEntries& matrix);

Csr convert_to_csr(MatrixData matrix);

// Throws unless `matrix` is dense, or is a sparse vector.
Array convert_to_array(MatrixData matrix);

}  // namespace hopgrad
