#include "datasets/formats/matrix_market.hpp"

#include <fmt/format.h>

#include <cmath>

#include "datasets/text/numbers.hpp"
#include "datasets/text/records.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

SparseEntries read_matrix_market(std::string_view text) {
  const std::string banner = to_lower_case(take_line(text));
  const auto has_keyword = [&](std::string_view word) {
    return banner.find(word) != std::string::npos;
  };
  if (!has_keyword("matrixmarket")) throw Error("it does not start with %%MatrixMarket");
  if (has_keyword("complex") || has_keyword("skew") || has_keyword("hermitian")) {
    throw Error("its matrix must be real, and either general or symmetric");
  }
  Size first_line = 2;
  for (; text.starts_with('%') || text.starts_with('\n'); ++first_line) take_line(text);

  const bool is_dense = has_keyword("array");
  const Size index_field_count = is_dense ? 0 : 2;
  SparseEntries matrix{.is_symmetric = has_keyword("symmetric")};
  Size expected_count = -1;
  // A dense matrix is listed in column-major order; a symmetric one from the diagonal down.
  Index next_row = 0;
  Index next_column = 0;
  for_each_block({text, ' ', first_line}, [&](const Records& lines) {
    for (Size i = 0; i < lines.size(); ++i) {
      const auto parse_field = [&](Size column) {
        const std::optional<double> value = parse_number(lines.get_field(i, column));
        if (!value) {
          throw_at_line(lines.line(i),
                        fmt::format("{:?} is not a number", lines.get_field(i, column)));
        }
        return *value;
      };
      const auto parse_integer = [&](Size column, Size minimum, Size maximum) {
        const double value = parse_field(column);
        if (!(value >= double(minimum) && value <= double(maximum)) || value != std::floor(value)) {
          throw_at_line(lines.line(i),
                        fmt::format("{} is not an integer from {} to {}", value, minimum, maximum));
        }
        return Index(value);
      };
      const Size width = expected_count < 0
                             ? (is_dense ? 2 : 3)
                             : index_field_count + Size(!has_keyword("pattern") || is_dense);
      if (lines.width(i) != width) {
        throw_at_line(lines.line(i),
                      fmt::format("expected {} fields, found {}", width, lines.width(i)));
      }
      if (expected_count < 0) {
        matrix.rows = parse_integer(0, 0, kMaxIndex);
        matrix.columns = parse_integer(1, matrix.is_symmetric ? matrix.rows : 0,
                                       matrix.is_symmetric ? matrix.rows : kMaxIndex);
        expected_count = !is_dense             ? parse_integer(2, 0, kMaxIndex)
                         : matrix.is_symmetric ? matrix.rows * (matrix.rows + 1) / 2
                                               : matrix.rows * matrix.columns;
        continue;
      }
      matrix.row_indices.push_back(is_dense ? next_row : parse_integer(0, 1, matrix.rows) - 1);
      matrix.column_indices.push_back(is_dense ? next_column
                                               : parse_integer(1, 1, matrix.columns) - 1);
      matrix.values.push_back(width > index_field_count ? float(parse_field(index_field_count))
                                                        : 1);
      matrix.lines.push_back(lines.line(i));
      if (++next_row < matrix.rows) continue;
      ++next_column;
      next_row = matrix.is_symmetric ? next_column : 0;
    }
    return true;
  });
  if (expected_count != std::ssize(matrix.values)) {
    throw Error(expected_count < 0 ? "it is truncated"
                                   : fmt::format("it claims {} entries, but has {}", expected_count,
                                                 matrix.values.size()));
  }
  return matrix;
}

}  // namespace hopgrad
