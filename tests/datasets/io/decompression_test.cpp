#include "datasets/io/decompression.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <thread>

#include "datasets/formats/matlab.hpp"
#include "datasets/formats/npy.hpp"
#include "datasets/formats/npz.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"

#ifdef HOPGRAD_MATLAB
#include <hdf5.h>
#include <matio.h>
#endif

namespace hopgrad::test {
namespace {

constexpr std::size_t kAboveTheLimit = 72U << 20U;  // bytes

// Leaves no memory available, so that the limit on decompression is its minimum, 64 MiB.
struct ExhaustedMemory {
  ExhaustedMemory() { limit_memory(1); }
  ~ExhaustedMemory() { limit_memory(0); }
};

void append_gzip_member(const std::filesystem::path& path, const std::string& bytes) {
  gzFile file = gzopen(path.c_str(), "ab");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
}

Dataset read_edges_from_pipe(const std::filesystem::path& path) {
  const std::filesystem::path pipe = path.string() + ".pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const std::jthread writer([&] { write_file(pipe, read_file(path, 1 << 20)); });
  return read_graph_files({.edges = pipe});
}

}  // namespace

TEST_CASE("the available memory limits an .npz file, whatever its compression ratio") {
  const TemporaryDirectory directory;
  constexpr Size kSize = 4200;
  const std::string npy = make_npy_header(kSize, kSize) + std::string(4 * kSize * kSize, 0);
  const std::filesystem::path path = directory.file("a.npz", make_npz({{"adj", npy}}));
  REQUIRE(npy.size() / file_size(path) > 500);
  CHECK(get_row_count(read_npz(path)[0].read()) == kSize);
  CHECK_ERROR((ExhaustedMemory(), read_npz(path)), "decompresses beyond the limit of 64 MiB");
}

TEST_CASE("a gzip bomb is rejected before more than 64 MiB of it is delivered") {
  const TemporaryDirectory directory;
  constexpr std::size_t kMemberSize = 16U << 20U;
  append_gzip_member(directory / "member", std::string(kMemberSize, 0));
  const std::string member = read_file(directory / "member", 1 << 20);
  std::string bomb;
  for (int i = 0; i < 256; ++i) bomb += member;
  limit_memory(4e9);
  Decompressor decompressor;
  std::size_t delivered_size = 0;
  const auto count_bytes = [&](std::string_view chunk) { delivered_size += chunk.size(); };
  const std::string message = capture_error_message([&] {
    for (std::string_view rest = bomb; !rest.empty();) {
      rest = decompressor.decompress_stream(rest, count_bytes);
    }
  });
  limit_memory(0);
  CHECK_CONTAINS(message, "decompresses beyond the limit");
  CHECK(delivered_size == 4 * kMemberSize);
}

TEST_CASE("gzip data from a pipe is read, within the limit on decompression") {
  const TemporaryDirectory directory;
  append_gzip_member(directory / "edges", "source,target\na,b\n");
  append_gzip_member(directory / "edges", "b,c\n");
  CHECK(format_edges(read_edges_from_pipe(directory / "edges")) == "a-b b-c");
  const ExhaustedMemory exhausted;
  append_gzip_member(directory / "bomb", std::string(kAboveTheLimit, '\n'));
  CHECK_ERROR(read_edges_from_pipe(directory / "bomb"), "decompresses beyond the limit");
}

#ifdef HOPGRAD_MATLAB
TEST_CASE("the limit on decompression applies inside MATLAB files of each version") {
  const TemporaryDirectory directory;
  const GraphFiles files{.edges = directory / "graph.mat"};
  const auto write_matrix = [&](mat_ft version, std::size_t size) {
    std::vector<double> values(size * size);
    values[1] = 1;
    std::array dimensions = {size, size};
    mat_t* file = Mat_CreateVer(files.edges.c_str(), nullptr, version);
    matvar_t* matrix = Mat_VarCreate("network", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, dimensions.data(),
                                     values.data(), MAT_F_DONT_COPY_DATA);
    REQUIRE(Mat_VarWrite(file, matrix, MAT_COMPRESSION_ZLIB) == 0);
    Mat_VarFree(matrix);
    Mat_Close(file);
  };
  write_matrix(MAT_FT_MAT5, 3);
  CHECK(format_edges(read_graph_files(files)) == "0-1");
  write_matrix(MAT_FT_MAT5, 3072);
  CHECK(read_matlab(files.edges).size() == 1);
  CHECK_ERROR((ExhaustedMemory(), read_graph_files(files)), "decompresses beyond the limit");

  write_matrix(MAT_FT_MAT73, 3);
  CHECK(format_edges(read_graph_files(files)) == "0-1");
  // An HDF5 data set that is never written takes no space.
  const hsize_t size = kAboveTheLimit;
  const hid_t file = H5Fopen(files.edges.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &size, nullptr);
  H5Dclose(
      H5Dcreate2(file, "data", H5T_NATIVE_UCHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  H5Sclose(space);
  H5Fclose(file);
  CHECK_ERROR((ExhaustedMemory(), read_graph_files(files)), "decompresses beyond the limit");
}
#endif

}  // namespace hopgrad::test
