#include "datasets/formats/matlab.hpp"

#include "datasets/io/files.hpp"

#ifdef HOPGRAD_MATLAB

#include <fmt/format.h>
#include <hdf5.h>
#include <matio.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "datasets/io/decompression.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/unsupported.hpp"

namespace hopgrad {
namespace {

using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// matio reports corruption only through its log, and then returns what it has.
thread_local bool is_corrupt = false;

[[noreturn]] void throw_corrupt_file() { throw Error("it is corrupt or truncated"); }

Array copy_elements(matio_types type, Size row_count, Size column_count, const void* data) {
  static const std::map<matio_types, std::string_view> kTypes = {
      {MAT_T_DOUBLE, "<f8"}, {MAT_T_SINGLE, "<f4"}, {MAT_T_INT8, "<i1"},  {MAT_T_UINT8, "<u1"},
      {MAT_T_INT16, "<i2"},  {MAT_T_UINT16, "<u2"}, {MAT_T_INT32, "<i4"}, {MAT_T_UINT32, "<u4"},
      {MAT_T_INT64, "<i8"},  {MAT_T_UINT64, "<u8"}};
  const std::size_t byte_count = row_count * column_count * Mat_SizeOf(type);
  if (!kTypes.contains(type) || (!data && byte_count > 0)) throw_corrupt_file();
  const char* first = static_cast<const char*>(data);
  return {kTypes.at(type), row_count, column_count, true, {first, first + byte_count}};
}

// With dimensions that an Index can hold.
bool is_real_matrix(const matvar_t& variable) {
  return variable.rank == 2 && variable.dims && variable.isComplex == 0 &&
         std::max(variable.dims[0], variable.dims[1]) <= std::size_t(kMaxIndex);
}

bool is_numeric_class(matio_classes type) { return type >= MAT_C_DOUBLE && type <= MAT_C_UINT64; }

// The elements of a cell array, or the fields of a struct array. Any of them may be null.
std::span<matvar_t* const> get_children(const matvar_t& variable) {
  const bool is_container =
      variable.class_type == MAT_C_CELL || variable.class_type == MAT_C_STRUCT;
  if (!is_container || !variable.data) return {};
  return {static_cast<matvar_t* const*>(variable.data), variable.nbytes / sizeof(matvar_t*)};
}

// Each row of a character matrix, without the spaces that pad it.
std::vector<std::string> decode_rows(const matvar_t& variable) {
  const std::size_t row_count = variable.dims[0];
  const std::size_t character_count = row_count * variable.dims[1];
  if (character_count == 0) return {};
  if (!variable.data || variable.nbytes < character_count) throw_corrupt_file();
  const std::string_view bytes(static_cast<const char*>(variable.data), variable.nbytes);
  std::vector<std::string> rows(row_count);
  if (variable.data_type == MAT_T_UTF8) {
    std::size_t row = row_count - 1;
    for (const char byte : bytes) {
      const bool is_continuation = (std::uint8_t(byte) & 0xC0U) == 0x80;
      if (!is_continuation) row = (row + 1) % row_count;
      rows[row] += byte;
    }
  } else {
    const std::size_t unit_size = bytes.size() / character_count;
    if (unit_size > 4) throw_corrupt_file();
    const auto get_unit = [&](std::size_t i) {
      std::uint32_t unit = 0;
      if (i < character_count) std::memcpy(&unit, &bytes[i * unit_size], unit_size);
      return unit;
    };
    // encode_utf8() drops the second half of a UTF-16 surrogate pair.
    for (std::size_t i = 0; i < character_count; ++i) {
      const std::uint32_t unit = get_unit(i);
      rows[i % row_count] +=
          encode_utf8(unit >> 10U == 0x36
                          ? 0x10000 + ((unit & 0x3FFU) << 10U) + (get_unit(i + row_count) & 0x3FFU)
                          : unit);
    }
  }
  for (std::string& row : rows) row.erase(row.find_last_not_of(' ') + 1);
  return rows;
}

// Nothing, unless `cell` is empty, one string or one scalar.
std::optional<std::string> convert_cell(const matvar_t* cell) {
  if (!cell || cell->class_type == MAT_C_EMPTY) return "";
  if (!is_real_matrix(*cell)) return {};
  const std::size_t element_count = cell->dims[0] * cell->dims[1];
  if (element_count == 0) return "";
  if (cell->class_type == MAT_C_CHAR && cell->dims[0] == 1) return decode_rows(*cell)[0];
  if (!is_numeric_class(cell->class_type) || element_count > 1) return {};
  return copy_elements(cell->data_type, 1, 1, cell->data).get_string(0);
}

Array convert_cell_array(const matvar_t& variable) {
  std::vector<std::string> strings;
  for (const matvar_t* cell : get_children(variable)) {
    const std::optional<std::string> string = convert_cell(cell);
    if (!string || std::min(variable.dims[0], variable.dims[1]) > 1) {
      throw UnsupportedArrayError(
          "it is a cell array, but not a vector of strings or scalars; save each matrix as a "
          "variable");
    }
    strings.push_back(*string);
  }
  return Array(strings);
}

bool is_supported_variable(const matvar_t& variable) {
  return is_real_matrix(variable) &&
         (is_numeric_class(variable.class_type) || variable.class_type == MAT_C_SPARSE ||
          variable.class_type == MAT_C_CHAR || variable.class_type == MAT_C_CELL);
}

MatrixData convert_variable(const matvar_t& variable) {
  if (!is_supported_variable(variable)) throw_corrupt_file();
  if (variable.class_type == MAT_C_CHAR) return Array(decode_rows(variable));
  if (variable.class_type == MAT_C_CELL) return convert_cell_array(variable);
  const auto row_count = Size(variable.dims[0]);
  const auto column_count = Size(variable.dims[1]);
  if (variable.class_type != MAT_C_SPARSE) {
    return copy_elements(variable.data_type, row_count, column_count, variable.data);
  }
  const auto* sparse = static_cast<const mat_sparse_t*>(variable.data);
  if (!sparse || !sparse->jc || sparse->njc < 1 ||
      sparse->jc[sparse->njc - 1] > std::min(sparse->nir, sparse->ndata)) {
    throw_corrupt_file();
  }
  const Size entry_count = sparse->jc[sparse->njc - 1];
  return SparseEntries{
      row_count,
      column_count,
      {sparse->ir, sparse->ir + entry_count},
      expand_row_offsets({sparse->jc, sparse->jc + sparse->njc}, column_count, entry_count),
      copy_elements(variable.data_type, entry_count, 1, sparse->data).values()};
}

// `field_path` leads from the variable `name` through nested structs, by field index.
MatrixData read_variable(mat_t* file, const std::string& name,
                         const std::vector<std::size_t>& field_path) {
  is_corrupt = false;
  const MatVariable root(Mat_VarRead(file, name.c_str()), Mat_VarFree);
  const matvar_t* variable = root.get();
  for (const std::size_t field : field_path) {
    if (!variable || field >= get_children(*variable).size()) throw_corrupt_file();
    variable = get_children(*variable)[field];
  }
  if (!variable || is_corrupt) throw_corrupt_file();
  return convert_variable(*variable);
}

// The number of dense elements that the headers of `variable` and of its children claim.
double count_dense_elements(const matvar_t& variable) {
  double count = variable.class_type == MAT_C_SPARSE || !variable.dims ? 0 : 1;
  for (int axis = 0; axis < variable.rank && count > 0; ++axis) {
    count *= double(variable.dims[axis]);
  }
  for (const matvar_t* child : get_children(variable)) {
    if (child) count += count_dense_elements(*child);
  }
  return count;
}

void list_variable(const std::shared_ptr<mat_t>& file, const std::string& root_name,
                   matvar_t& variable, const std::string& name, std::vector<std::size_t> field_path,
                   StoredMatrices& matrices) {
  constexpr std::size_t kMaxStructDepth = 3;
  if (variable.class_type == MAT_C_STRUCT && is_real_matrix(variable) &&
      variable.dims[0] * variable.dims[1] == 1 && field_path.size() < kMaxStructDepth) {
    const std::span<matvar_t* const> fields = get_children(variable);
    for (field_path.push_back(0); field_path.back() < fields.size(); ++field_path.back()) {
      matvar_t* field = fields[field_path.back()];
      if (!field || !field->name) continue;
      list_variable(file, root_name, *field, name + "." + field->name, field_path, matrices);
    }
    return;
  }
  const auto read = [=, is_supported = is_supported_variable(variable)] {
    if (is_supported) return read_variable(file.get(), root_name, field_path);
    throw UnsupportedArrayError(
        "it is not a real matrix or a cell array of strings; convert it with double() or "
        "cellstr()");
  };
  const bool is_numeric =
      is_numeric_class(variable.class_type) || variable.class_type == MAT_C_SPARSE;
  matrices.push_back(
      {.name = name,
       .read = read,
       .is_from_matlab = true,
       .needs_version_2 = !is_numeric || !is_real_matrix(variable) || !field_path.empty()});
}

// matio decompresses without a limit, and a variable's header need not state its true size. A
// version 5 file is a header and then elements, each with a type and a byte count.
void check_version_5_size(std::string_view bytes) {
  constexpr std::size_t kHeaderBytes = 128;
  if (bytes.size() < kHeaderBytes) return;
  const bool is_big_endian = bytes.substr(kHeaderBytes - 2, 2) == "MI";
  bytes.remove_prefix(kHeaderBytes);
  const auto read_word = [&] {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    bytes.remove_prefix(sizeof word);
    return is_big_endian ? std::byteswap(word) : word;
  };
  Decompressor decompressor;
  while (bytes.size() >= 2 * sizeof(std::uint32_t)) {
    const std::uint32_t type = read_word();
    const std::uint32_t byte_count = read_word();
    const std::string_view element = bytes.substr(0, byte_count);
    if (type == MAT_T_COMPRESSED) decompressor.decompress_stream(element, [](std::string_view) {});
    bytes.remove_prefix(element.size());
  }
}

// A version 7.3 file is HDF5, whose data sets state their decompressed size.
void check_version_7_3_size(const std::filesystem::path& path, std::uintmax_t file_size) {
  const auto add_size = [](hid_t root, const char* name, const H5L_info_t*, void* total) -> herr_t {
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    if (object < 0) return -1;
    if (H5Iget_type(object) == H5I_DATASET) {
      const hid_t space = H5Dget_space(object);
      const hid_t type = H5Dget_type(object);
      *static_cast<double*>(total) +=
          std::abs(double(H5Sget_simple_extent_npoints(space))) * double(H5Tget_size(type));
      H5Tclose(type);
      H5Sclose(space);
    }
    return H5Oclose(object);
  };
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  double total = 0;
  const herr_t status = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, add_size, &total);
  H5Fclose(file);
  if (status < 0) throw_corrupt_file();
  check_decompressed_size(std::uintmax_t(std::min(total, 1e18)), file_size);
}

}  // namespace

StoredMatrices read_matlab(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t file_size = std::filesystem::file_size(path, error);
  if (error) throw Error(error.message());
  Mat_LogInitFunc("hopgrad", [](int /*level*/, char* /*message*/) { is_corrupt = true; });
  const std::shared_ptr<mat_t> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), [](mat_t* opened) {
    if (opened) Mat_Close(opened);
  });
  if (!file) {
    reject_unsupported_format(read_file(path, kMaxMatrixBytes), path);
    throw Error("it is not a MATLAB file");
  }
  const mat_ft version = Mat_GetVersion(file.get());
  if (version == MAT_FT_MAT5) check_version_5_size(read_file(path, kMaxMatrixBytes));
  if (version == MAT_FT_MAT73) check_version_7_3_size(path, file_size);
  StoredMatrices matrices;
  is_corrupt = false;
  while (const MatVariable found{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    // A double that is a small integer may take 1 byte in the file, and takes 8 in memory.
    const auto element_count = std::uintmax_t(std::min(count_dense_elements(*found), 1e18));
    check_decompressed_size(element_count, file_size);
    const std::uintmax_t byte_count = std::max<std::uintmax_t>(element_count, found->nbytes);
    check_decompressed_size(byte_count, byte_count);
    // matio does not read the name of a string, categorical or table object. The content of all
    // such objects is one more variable without a name, a vector of bytes.
    const bool has_name = found->name && *found->name != 0;
    if (!has_name && is_supported_variable(*found)) continue;
    const std::string name = has_name ? found->name : "(MATLAB object)";
    list_variable(file, name, *found, name, {}, matrices);
  }
  if (is_corrupt) throw_corrupt_file();
  return matrices;
}

}  // namespace hopgrad

#else

hopgrad::StoredMatrices hopgrad::read_matlab(const std::filesystem::path& /*path*/) {
  throw Error("this build has no MATLAB support; configure it with HOPGRAD_MATLAB=ON");
}

#endif
