#include "datasets/io/files.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/graphs.hpp"

namespace {

int directory_sync_count = 0;

}  // namespace

// Replaces the C library's in this program.
extern "C" int fsync(int fd) {
  struct stat status{};
  directory_sync_count += int(fstat(fd, &status) == 0 && S_ISDIR(status.st_mode));
  return int(syscall(SYS_fsync, fd));
}

namespace hopgrad::test {

TEST_CASE("the directory is synced after a file is renamed into it") {
  const TemporaryDirectory directory;
  const int count_before = directory_sync_count;
  write_file(directory / "file", "bytes");
  CHECK(directory_sync_count == count_before + 1);
}

TEST_CASE("an empty path or a cycle of links cannot be written") {
  const TemporaryDirectory directory;
  std::filesystem::create_symlink("cycle", directory / "cycle");
  CHECK_ERROR(write_file("", "bytes"), "the path is empty");
  CHECK_ERROR(write_file(directory / "cycle", "bytes"), "not a plain file");
}

}  // namespace hopgrad::test
