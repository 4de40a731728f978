// Text files, and operations on strings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hopgrad {

// The file's bytes, decompressed if they are gzipped. Errors do not repeat the path.
std::string read_decompressed(const std::filesystem::path& path);

// The file as UTF-8 with "\n" line ends. It may be gzipped. A byte-order mark decides the encoding;
// without one it is `encoding`, by iconv's names.
std::string read_text(const std::filesystem::path& path, const std::string& encoding = "UTF-8");

// UTF-8 text whose lines end in "\n" or "\r\n". Copies share the bytes.
class Text {
 public:
  Text() = default;
  explicit Text(std::string text);

  // Like read_text(), but maps a large file that needs no conversion.
  static Text load_file(const std::filesystem::path& path, const std::string& encoding);

  std::string_view get_view() const { return view_; }

  // Lets the system drop the mapped pages of `part`. They are read again if needed.
  void release_pages(std::string_view part) const;

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
  bool is_mapped_ = false;
};

// Removes the first line from `text`, and returns the line without its terminator.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.size() - std::size_t(line.ends_with('\r')));
}

// `count` chunks of about equal size, each of whole lines.
std::vector<std::string_view> split_into_chunks(std::string_view text, std::size_t count);

// The items of "a;b", or of a list as Python prints it: "['a', 'b']". Blank items are dropped.
std::vector<std::string_view> split_list(std::string_view text, std::string_view separator);

std::string to_lower_case(std::string_view text);  // of ASCII letters
std::string_view trim_whitespace(std::string_view text, std::string_view edges = " \t\r\n");
bool is_utf8(std::string_view text);
std::string encode_utf8(std::uint32_t code);  // empty unless that is a character

// A CSV field: quoted if necessary, and with an apostrophe before what a spreadsheet would run as a
// formula. strip_formula_escape() removes that apostrophe.
std::string escape_csv_field(std::string_view text);
std::string_view strip_formula_escape(std::string_view field);

}  // namespace hopgrad
