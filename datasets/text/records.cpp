#include "datasets/text/records.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "datasets/text/swar.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

// libcsv parses the records that contain a quote. The others only need to be cut at the delimiter,
// which is five times as fast and copies nothing.
class RecordReader {
 public:
  explicit RecordReader(const RecordText& source)
      : source_(source), rest_(source.text), next_line_(source.first_line) {}

  bool read_block() {
    constexpr Size kBlockRecordCount = 512;
    constexpr Size kBlockFieldCount = 1 << 20;
    block.starts_.resize(1);
    block.lines_.clear();
    block.copies_.clear();
    field_count_ = 0;
    while (!rest_.empty() && block.size() < kBlockRecordCount && field_count_ < kBlockFieldCount) {
      const Size line_number = next_line_++;
      const std::string_view line = take_line(rest_);
      if (is_skipped(line)) continue;
      if (!contains_quote(line)) {
        split_line(line);
      } else if (!parse_quoted_record(line, line_number)) {
        split_line_with_stray_quotes(line);
      }
      end_record(line_number);
    }
    return block.size() > 0;
  }

  Records block;

 private:
  // "#tag" is an id; "# note", "%% banner" and a lone "#" are comments.
  bool is_skipped(std::string_view line) const {
    if (line.empty() || line == source_.skipped_line) return true;
    if (line[0] == ' ' || line[0] == '\t') return line.find_first_not_of(" \t") == line.npos;
    return (line[0] == '#' || line[0] == '%') &&
           (line.size() == 1 || line.find_first_of(" \t#%", 1) == 1);
  }

  // Searches some way past the line, so that most lines need no search.
  bool contains_quote(std::string_view line) {
    const auto start = std::size_t(line.data() - source_.text.data());
    if (start + line.size() <= unquoted_end_) return false;
    const std::string_view window = source_.text.substr(start, line.size() + 4096);
    unquoted_end_ = start + std::min(window.find('"'), window.size());
    return unquoted_end_ < start + line.size();
  }

  void reserve_fields(std::size_t count) {
    if (block.fields_.size() < field_count_ + count) {
      block.fields_.resize(2 * (field_count_ + count));
    }
  }

  static std::string_view clean_field(const char* begin, const char* end) {
    const std::string_view field(begin, end);
    // Spaces, tabs and the apostrophe all come before '(' in ASCII.
    const bool is_clean =
        field.empty() || (std::uint8_t(*begin) >= '(' && std::uint8_t(end[-1]) > ' ');
    return is_clean ? field : strip_formula_escape(trim_whitespace(field));
  }

  // Bit i tells whether byte i of the at most 64 is a delimiter.
  std::uint64_t find_delimiters(std::string_view bytes) const {
    std::uint64_t bits = 0;
    for (std::size_t offset = 0; offset < bytes.size(); offset += 8) {
      const std::uint64_t word = swar::load_word(bytes.data() + offset);
      std::uint64_t matches = swar::match_bytes(word, source_.delimiter);
      if (source_.delimiter == ' ') matches |= swar::match_bytes(word, '\t');
      bits |= (matches * 0x0002040810204081U >> 56U) << offset;
    }
    return bytes.size() < 64 ? bits & ((std::uint64_t{1} << bytes.size()) - 1) : bits;
  }

  std::string_view store_with_padding(std::string_view text) {
    std::string& stored = block.copies_.emplace_back(text.size() + Records::kPaddingBytes, '\0');
    text.copy(stored.data(), text.size());
    return {stored.data(), text.size()};
  }

  void split_line(std::string_view line) {
    if (rest_.size() < Records::kPaddingBytes) line = store_with_padding(line);
    const bool keeps_blanks = source_.delimiter != ' ';
    const char* start = line.data();
    for (std::size_t offset = 0; offset <= line.size(); offset += 64) {
      reserve_fields(65);
      std::uint64_t bits = find_delimiters(line.substr(offset, 64));
      if (line.size() - offset < 64) bits |= std::uint64_t{1} << (line.size() - offset);
      std::string_view* field = block.fields_.data() + field_count_;
      for (; bits != 0; bits &= bits - 1) {
        const char* end = line.data() + offset + std::countr_zero(bits);
        *field = clean_field(start, end);
        field += int(keeps_blanks || end != start);
        start = end + 1;
      }
      field_count_ = field - block.fields_.data();
    }
  }

  // As in `"Weird Al" Yankovic` and `5" nail`, which programs that know no quoting write.
  void split_line_with_stray_quotes(std::string_view line) {
    field_count_ = block.starts_.back();
    split_line(line);
    for (Size i = block.starts_.back(); i < field_count_; ++i) {
      std::string_view& field = block.fields_[i];
      if (field.starts_with('"') && field.find('"', 1) == field.size() - 1) {
        field = field.substr(1, field.size() - 2);
      }
    }
  }

  // Takes further lines while a quote is open. Returns false, and takes none, if the record is not
  // valid CSV.
  bool parse_quoted_record(std::string_view line, Size line_number) {
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT);
    csv_set_delim(&parser, source_.delimiter);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    const auto on_field = [](void* field, std::size_t size, void* reader) {
      static_cast<RecordReader*>(reader)->add_unquoted_field({static_cast<char*>(field), size});
    };
    const auto on_end = [](int, void* reader) {
      static_cast<RecordReader*>(reader)->is_complete_ = true;
    };
    is_complete_ = false;
    std::string_view rest = rest_;
    for (Size next_line = next_line_;; ++next_line, line = take_line(rest)) {
      (copy_ = line) += '\n';
      if (source_.delimiter == ' ') std::ranges::replace(copy_, '\t', ' ');
      if (csv_parse(&parser, copy_.data(), copy_.size(), on_field, on_end, this) != copy_.size()) {
        return false;
      }
      if (is_complete_) {
        rest_ = rest;
        next_line_ = next_line;
        return true;
      }
      if (rest.empty()) {
        throw OpenQuoteError(fmt::format("the quote opened on line {} never closes", line_number));
      }
      csv_set_blk_size(&parser, 128 + (rest.data() - rest_.data()));  // so that growth is geometric
    }
  }

  void add_unquoted_field(std::string_view field) {
    if (field.empty() && source_.delimiter == ' ') return;
    reserve_fields(1);
    block.fields_[field_count_++] = store_with_padding(strip_formula_escape(field));
  }

  void end_record(Size line_number) {
    const auto first = block.fields_.begin();
    if (std::all_of(first + block.starts_.back(), first + field_count_, std::ranges::empty)) {
      field_count_ = block.starts_.back();
      return;
    }
    block.starts_.push_back(field_count_);
    block.lines_.push_back(line_number);
  }

  RecordText source_;
  std::string_view rest_;
  Size next_line_;
  Size field_count_ = 0;
  std::size_t unquoted_end_ = 0;
  std::string copy_;
  bool is_complete_ = false;
};

void for_each_block(const RecordText& source, const std::function<bool(const Records&)>& visit) {
  RecordReader reader(source);
  while (reader.read_block()) {
    if (!visit(reader.block)) return;
  }
}

Records read_first_records(const RecordText& source) {
  RecordReader reader(source);
  reader.read_block();
  return std::move(reader.block);
}

void throw_at_line(Size line, std::string_view reason) {
  throw Error(fmt::format("on line {}, {}", line, reason));
}

}  // namespace hopgrad
