// Whole files in and out.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "kernels/error.hpp"
#include "kernels/functor.hpp"

namespace hopgrad {

// A path for a message: in quotes, with control characters escaped.
std::string quote_path(const std::filesystem::path& path);

class ReadError : public Error {
 public:
  ReadError(const std::filesystem::path& path, std::string_view reason);
};

// Calls `read`, and adds the path to any Error that does not name a file yet.
template <class Read>
auto wrap_errors_with_path(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const ReadError&) {
    throw;
  } catch (const Error& error) {
    throw ReadError(path, error.what());
  }
}

constexpr std::uintmax_t kMaxMatrixBytes = std::uintmax_t{16} << 30U;

// Rejects a file above `max_bytes` before reading any of it. Errors do not repeat the path.
std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

// The extension in lower case, without any ".gz" after it.
std::string get_format_extension(const std::filesystem::path& path);

// Whether the path is a device, a pipe or an open descriptor such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

// Writes a temporary file beside the path, and renames it on commit(), so that the path never holds
// part of a file. A symbolic link is followed, and a stream is written directly.
class AtomicFileWriter {
 public:
  explicit AtomicFileWriter(std::filesystem::path path);
  ~AtomicFileWriter();
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;

  // Throws now if the path could not be written later.
  static void check(const std::filesystem::path& path);

  void write(std::string_view bytes);

  // Calls add_row(row, text) for each row, on several threads, and writes the rows in order.
  void write_rows(Size row_count, const std::function<void(Size, std::string&)>& add_row);

  // Puts what was written on the disk. Flush files that belong together before committing any.
  void flush();
  void commit();

  // Where the bytes are between flush() and commit().
  const std::string& get_temporary_path() const { return temporary_path_; }

  // Deletes what every open AtomicFileWriter has written so far. A signal handler may call it.
  static void discard_all();

 private:
  [[noreturn]] void throw_write_error(std::string_view reason) const;

  void open_stream();
  void open_temporary_file();

  std::filesystem::path path_, target_;  // as given, and with its links resolved
  std::string temporary_path_;           // empty for a stream
  std::FILE* file_ = nullptr;
};

// The path itself if it is unused, else the first unused one of STEM-2.EXT, STEM-3.EXT, ...
std::filesystem::path find_unused_path(const std::filesystem::path& path);

// Through an AtomicFileWriter.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// With its parents. Returns whether it is new.
bool create_output_directory(const std::filesystem::path& directory);

}  // namespace hopgrad
