#include "datasets/text/text.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <simdjson.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "datasets/io/decompression.hpp"
#include "datasets/io/files.hpp"
#include "datasets/text/unsupported.hpp"
#include "kernels/error.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

std::string decode_text(std::string bytes, const std::string& encoding) {
  // What is UTF-8 already needs no copy, and is checked fifty times faster than iconv would.
  if (encoding == "UTF-8" && simdjson::validate_utf8(bytes) && bytes.find('\0') == bytes.npos) {
    return bytes;
  }
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw Error(fmt::format("there is no encoding named {:?}", encoding));
  }
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  std::string text;
  std::array<char, kChunkBytes> chunk{};
  char* in = bytes.data();
  std::size_t in_left = bytes.size();
  for (bool is_flushed = false; !is_flushed;) {
    is_flushed = in_left == 0;  // an encoding with combining marks holds its last character back
    char* out = chunk.data();
    std::size_t out_left = chunk.size();
    const bool failed =
        iconv(opened, is_flushed ? nullptr : &in, &in_left, &out, &out_left) == SIZE_MAX &&
        errno != E2BIG;
    const std::string_view part(chunk.data(), out);
    text += part.substr(0, part.find('\0'));
    if (failed || part.find('\0') != std::string_view::npos) {
      throw Error(fmt::format("line {} is not {} text; name its encoding with `encoding`",
                              std::count(text.begin(), text.end(), '\n') + 1, encoding));
    }
  }
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t next = kept; next < text.size();) {
    if (text[++next] != '\n') text[kept++] = '\n';
    const std::size_t end = std::min(text.find('\r', next), text.size());
    std::char_traits<char>::move(&text[kept], &text[next], end - next);
    kept += end - next;
    next = end;
  }
  text.resize(kept);
}

// Any apostrophes, and then the start of a formula.
bool needs_guard(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  const bool is_negative_number =
      text.starts_with('-') && text.find_first_not_of("0123456789.", 1) == text.npos;
  return text.find_first_of("=+-@\t\r") == 0 && !is_negative_number;
}

void check_text_size(std::uintmax_t byte_count) {
  if (byte_count > kMaxMatrixBytes) throw Error("it is larger than the limit of 16 GiB");
}

auto open_for_reading(const std::filesystem::path& path) {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rbe"), std::fclose);
  if (!file) throw Error(std::generic_category().message(errno));
  return file;
}

bool needs_no_conversion(std::string_view text) {
  for (std::size_t i = 0; (i = text.find('\r', i)) != text.npos;) {
    if (!text.substr(++i).starts_with('\n')) return false;
  }
  return simdjson::validate_utf8(text) && !text.contains('\0');
}

// The path may be a pipe.
std::string read_to_end(const std::filesystem::path& path) {
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  std::string bytes;
  if (!not_regular) {
    check_text_size(size);
    bytes.reserve(size + 1);
  }
  const auto file = open_for_reading(path);
  std::array<char, kChunkBytes> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    check_text_size(bytes.append(chunk.data(), count).size());
  }
  if (std::ferror(file.get()) != 0) throw Error(std::generic_category().message(errno));
  return bytes;
}

}  // namespace

std::string read_decompressed(const std::filesystem::path& path) {
  constexpr std::string_view kGzipMagic = "\x1F\x8B";
  std::string stored = read_to_end(path);
  if (!stored.starts_with(kGzipMagic)) return stored;
  std::string bytes;
  Decompressor decompressor;
  for (std::string_view rest = stored; rest.starts_with(kGzipMagic);) {
    rest = decompressor.decompress_stream(
        rest, [&](std::string_view chunk) { check_text_size(bytes.append(chunk).size()); });
  }
  return bytes;
}

std::string read_text(const std::filesystem::path& path, const std::string& encoding) {
  return wrap_errors_with_path(path, [&] {
    std::string bytes = read_decompressed(path);
    reject_unsupported_format(bytes, path);
    const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    const std::string marked = is_utf16                       ? "UTF-16"
                               : bytes.starts_with(kUtf8Mark) ? "UTF-8"
                                                              : encoding;
    std::string text = decode_text(std::move(bytes), marked);
    if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
    unify_line_ends(text);
    return text;
  });
}

Text::Text(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  view_ = *owner;
  owner_ = std::move(owner);
}

Text Text::load_file(const std::filesystem::path& path, const std::string& encoding) {
  constexpr std::size_t kMinMappedBytes = 1 << 20;
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  if (not_regular || size < kMinMappedBytes || size > kMaxMatrixBytes || encoding != "UTF-8") {
    return Text(read_text(path, encoding));
  }
  void* address =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(open_for_reading(path).get()), 0);
  if (address == MAP_FAILED) return Text(read_text(path, encoding));
  Text text;
  text.owner_ = std::shared_ptr<void>(address, [size](void* start) { munmap(start, size); });
  text.view_ = {static_cast<const char*>(address), size};
  text.is_mapped_ = true;
  reject_unsupported_format(text.view_, path);
  if (text.view_.starts_with(kUtf8Mark)) text.view_.remove_prefix(kUtf8Mark.size());
  const std::vector<std::string_view> chunks = split_into_chunks(text.view_, size / (1U << 18U));
  std::atomic<bool> is_usable = true;
  parallel_for(std::ssize(chunks), [&](Size i) {
    if (is_usable && !needs_no_conversion(chunks[i])) is_usable = false;
  });
  return is_usable ? text : Text(read_text(path, encoding));
}

void Text::release_pages(std::string_view part) const {
  if (!is_mapped_) return;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(part.data()) % getpagesize();
  madvise(const_cast<char*>(part.data() - offset), part.size() + offset, MADV_DONTNEED);
}

std::vector<std::string_view> split_into_chunks(std::string_view text, std::size_t count) {
  std::vector<std::string_view> chunks;
  for (; count > 0; --count) {
    const std::size_t end = text.find('\n', text.size() / count);
    chunks.push_back(text.substr(0, end == text.npos ? end : end + 1));
    text.remove_prefix(chunks.back().size());
  }
  return chunks;
}

std::vector<std::string_view> split_list(std::string_view text, std::string_view separator) {
  const bool is_list = text.starts_with('[') && text.ends_with(']');
  if (is_list) text = text.substr(1, text.size() - 2);
  std::vector<std::string_view> items;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    items.push_back(trim_whitespace(text.substr(start, end - start), is_list ? " \n'\"" : " "));
    start = end + separator.size();
  }
  std::erase(items, "");
  return items;
}

std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
  return lower;
}

std::string_view trim_whitespace(std::string_view text, std::string_view edges) {
  text.remove_prefix(std::min(text.find_first_not_of(edges), text.size()));
  return text.substr(0, text.find_last_not_of(edges) + 1);
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string encode_utf8(std::uint32_t code) {
  if (code == 0 || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return "";
  if (code < 0x80) return {char(code)};
  const unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes = {char(0xFF80U >> more | code >> 6 * more)};
  for (unsigned i = more; i-- > 0;) bytes += char(0x80U | (code >> 6 * i & 0x3FU));
  return bytes;
}

std::string escape_csv_field(std::string_view text) {
  std::string field = needs_guard(text) ? "'" : "";
  const bool quoted = text.find_first_of(",;|\" \t\r\n#%") != std::string_view::npos;
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return quoted ? '"' + field + '"' : field;
}

std::string_view strip_formula_escape(std::string_view field) {
  return field.starts_with('\'') && needs_guard(field) ? field.substr(1) : field;
}

}  // namespace hopgrad
