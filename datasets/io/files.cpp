#include "datasets/io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>
#include <vector>

#include "kernels/error.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

std::string get_last_system_error() { return std::generic_category().message(errno); }

// The paths of the files being written. Any beyond these few could be left behind by a signal.
std::array<std::atomic<const char*>, 8> temporary_paths;

void replace_temporary_path(const char* from, const char* to) {
  for (std::atomic<const char*>& entry : temporary_paths) {
    if (const char* expected = from; entry.compare_exchange_strong(expected, to)) return;
  }
}

// An entry of /proc/self/fd names an open descriptor, with its own offset, rather than a path.
bool is_descriptor(const fs::path& path) {
  std::error_code ignored_error;
  return equivalent(path.parent_path(), "/proc/self/fd", ignored_error);
}

// Unlike fs::canonical, also follows a link whose target does not exist yet.
fs::path resolve_links(fs::path path) {
  constexpr int kMaxLinkDepth = 40;
  std::error_code error;
  for (int depth = 0; depth < kMaxLinkDepth && is_symlink(path, error); ++depth) {
    if (is_descriptor(path)) break;
    path = path.parent_path() / read_symlink(path, error);
  }
  return path;
}

// A rename survives a power failure only once its directory is synced. Some file systems, and
// directories without read permission, do not allow that.
bool sync_parent_directory(const fs::path& path) {
  const int directory =
      open(absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return true;
  const bool is_synced = fsync(directory) == 0 || errno == EINVAL || errno == ENOTSUP;
  close(directory);
  return is_synced;
}

}  // namespace

std::string quote_path(const std::filesystem::path& path) {
  return fmt::format("{:?}", path.string());
}

std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw Error(error.message());
  if (size > max_bytes) {
    throw Error(fmt::format("it has {} bytes, and is larger than the limit of {} MiB", size,
                            max_bytes >> 20U));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw Error(get_last_system_error());
  }
  return bytes;
}

std::string get_format_extension(const std::filesystem::path& path) {
  std::string name = path.filename();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const fs::path lower = name;
  return (lower.extension() == ".gz" ? lower.stem() : lower).extension();
}

ReadError::ReadError(const std::filesystem::path& path, std::string_view reason)
    : Error(fmt::format("cannot read {}: {}", quote_path(path), reason)) {}

bool is_stream(const fs::path& path) {
  std::error_code ignored_error;
  return is_other(status(path, ignored_error)) || is_descriptor(resolve_links(path));
}

AtomicFileWriter::AtomicFileWriter(fs::path path)
    : path_(std::move(path)), target_(resolve_links(path_)) {
  if (path_.empty()) throw_write_error("the path is empty");
  is_stream(path_) ? open_stream() : open_temporary_file();
}

void AtomicFileWriter::open_stream() {
  file_ = is_descriptor(target_) && is_symlink(target_)
              ? fdopen(dup(std::stoi(target_.filename())), "wb")
              : std::fopen(target_.c_str(), "wbe");
  if (!file_) throw_write_error(get_last_system_error());
}

void AtomicFileWriter::open_temporary_file() {
  std::error_code ignored_error;
  const fs::file_status status = symlink_status(target_, ignored_error);
  if (exists(status)) {
    if (!is_regular_file(status)) throw_write_error("it is not a plain file");
    // A rename would succeed regardless, and access() lets root write anything.
    const bool is_writable = (status.permissions() & fs::perms{0222}) != fs::perms::none;
    if (!is_writable || access(target_.c_str(), W_OK) != 0) throw_write_error("it is read-only");
  }
  temporary_path_ = find_unused_path(fmt::format("{}.{}.part", target_.string(), getpid()));
  file_ = std::fopen(temporary_path_.c_str(), "wbxe");
  if (!file_) throw_write_error(get_last_system_error());
  replace_temporary_path(nullptr, temporary_path_.c_str());
  // A file that was private stays so.
  if (exists(status)) fs::permissions(temporary_path_, status.permissions(), ignored_error);
}

AtomicFileWriter::~AtomicFileWriter() {
  std::fclose(file_);
  if (temporary_path_.empty()) return;
  std::remove(temporary_path_.c_str());
  replace_temporary_path(temporary_path_.c_str(), nullptr);
}

// Opening a pipe would wait for its reader, and closing it would end the reader's input.
void AtomicFileWriter::check(const fs::path& path) {
  std::error_code ignored_error;
  if (!is_fifo(path, ignored_error)) const AtomicFileWriter probe(path);
}

void AtomicFileWriter::discard_all() {
  for (const char* path : temporary_paths) {
    if (path) unlink(path);
  }
}

void AtomicFileWriter::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) {
    throw_write_error(get_last_system_error());
  }
}

void AtomicFileWriter::write_rows(Size row_count,
                                  const std::function<void(Size, std::string&)>& add_row) {
  constexpr Size kBlockRows = 256;
  std::vector<std::string> blocks(4 * get_chunk_count(row_count, kBlockRows));
  for (Size first = 0; first < row_count; first += std::ssize(blocks) * kBlockRows) {
    parallel_for(std::ssize(blocks), [&](Size block) {
      std::string text = std::move(blocks[block]);  // neighbours in the vector share a cache line
      text.clear();
      const Size start = first + block * kBlockRows;
      for (Size row = start; row < std::min(start + kBlockRows, row_count); ++row) {
        add_row(row, text);
      }
      blocks[block] = std::move(text);
    });
    for (const std::string& block : blocks) write(block);
  }
}

void AtomicFileWriter::flush() {
  if (std::fflush(file_) != 0 || (!temporary_path_.empty() && fsync(fileno(file_)) != 0)) {
    throw_write_error(get_last_system_error());
  }
}

void AtomicFileWriter::commit() {
  flush();
  if (temporary_path_.empty()) return;
  if (std::rename(temporary_path_.c_str(), target_.c_str()) != 0 ||
      !sync_parent_directory(target_)) {
    throw_write_error(get_last_system_error());
  }
}

void AtomicFileWriter::throw_write_error(std::string_view reason) const {
  throw Error(fmt::format("cannot write {}: {}", quote_path(path_), reason));
}

fs::path find_unused_path(const fs::path& path) {
  fs::path candidate = path;
  std::error_code ignored_error;
  for (int index = 2; exists(symlink_status(candidate, ignored_error)); ++index) {
    candidate.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), index, path.extension().string()));
  }
  return candidate;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFileWriter file(path);
  file.write(bytes);
  file.commit();
}

bool create_output_directory(const std::filesystem::path& directory) {
  std::error_code error;
  const bool is_new = create_directories(directory, error);
  if (!error) return is_new;
  throw Error(
      fmt::format("cannot create the directory {}: {}", quote_path(directory), error.message()));
}

}  // namespace hopgrad
