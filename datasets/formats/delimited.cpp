#include "datasets/formats/delimited.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <set>
#include <utility>

#include "datasets/io/large_vector.hpp"
#include "datasets/io/memory.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/swar.hpp"
#include "datasets/text/times.hpp"
#include "engine/csr.hpp"
#include "kernels/error.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

// The first rows suggest a column's storage. A later value that does not fit causes a second pass.
enum class Storage { digit, number, time, string };

// What the values of a column showed.
enum ValueFlag : std::uint8_t {
  kMisfit = 1,
  kNotVerbatim = 2,
  kHasSeparator = 4,
  kShowsSeparator = 8,  // not as "1.234" does, which may be a thousand
};

// Whatever from_chars() accepts that has a fraction or an exponent, or a word for a missing value.
std::pair<double, unsigned> parse_unusual_number(std::string_view field, char separator) {
  unsigned flags = kNotVerbatim;
  if (is_missing_value(field)) return {NAN, flags};
  std::string copy;
  if (separator != '.' && !field.contains('.')) {
    std::ranges::replace(copy = field, separator, '.');
    field = copy;
  } else if (separator != '.') {
    flags |= kMisfit;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (field.contains('.')) {
    flags |= kHasSeparator | kShowsSeparator;
  } else if (field.find_first_of("eE") == field.npos) {
    flags |= kMisfit;
  }
  if (error != std::errc{} || end != field.data() + field.size()) flags |= kMisfit;
  return {value, flags};
}

// Apart from the parser, so that the caller's `flags` can stay in a register.
inline double scan_unusual_number(std::string_view field, char separator, unsigned& flags) {
  const auto [value, new_flags] = parse_unusual_number(field, separator);
  flags |= new_flags;
  return value;
}

// One to eight characters, parsed without a loop: their number is not predictable.
struct DigitGroup {
  std::uint64_t value;
  Size separator_count = 0, fraction_length = 0;
  bool is_valid = true;

  DigitGroup(const char* first, Size length, char separator) {
    // Shifting the characters to the top leaves leading zeros.
    std::uint64_t word = (swar::load_word(first) ^ swar::repeat_byte('0')) << (64 - 8 * length);
    if (!swar::are_digit_values(word)) {
      const std::uint64_t match = swar::match_bytes(word, char(separator ^ '0')) >> 7U;
      word = (word & -(match << 8U)) | (word & (match - 1)) << 8U;  // closes the separator's gap
      separator_count = 1;
      fraction_length = 7 - std::countr_zero(match | std::uint64_t{1} << 63U) / 8;
      is_valid = swar::are_digit_values(word) && match != 0 && (match & (match - 1)) == 0;
    }
    value = swar::combine_digits(word);
  }
};

// Integers with a leading zero or 15 digits are misfits, since they are probably codes.
[[gnu::always_inline]] inline double scan_number(std::string_view field, char separator,
                                                 unsigned& flags) {
  static constexpr std::array kPowersOfTen = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                              1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (field.empty()) return NAN;
  const auto sign_length = Size(field[0] == '-');
  const char* first = field.data() + sign_length;
  const Size length = std::ssize(field) - sign_length;
  if (length == 0 || length >= std::ssize(kPowersOfTen)) {
    return scan_unusual_number(field, separator, flags);
  }
  const Size head_length = std::max<Size>(length - 8, 0);
  DigitGroup digits(first + head_length, length - head_length, separator);
  if (head_length > 0) {
    const DigitGroup head(first, head_length, separator);
    digits.value += head.value * (digits.separator_count == 0 ? 100'000'000 : 10'000'000);
    digits.fraction_length += head.separator_count * (head.fraction_length + 8);
    digits.separator_count += head.separator_count;
    digits.is_valid = digits.is_valid && head.is_valid && digits.separator_count < 2;
  }
  const Size integer_length = length - digits.separator_count - digits.fraction_length;
  if (!digits.is_valid || integer_length == 0) return scan_unusual_number(field, separator, flags);
  const double value = double(Size(digits.value)) * double(1 - 2 * sign_length);
  const bool starts_with_zero = *first == '0';
  if (digits.separator_count == 0) {
    flags |= unsigned(starts_with_zero) *
             (unsigned(length > 1) * kMisfit | unsigned(sign_length) * kNotVerbatim);
    return value;
  }
  flags |= kNotVerbatim | kHasSeparator;
  if ((flags & kShowsSeparator) == 0 &&
      (digits.fraction_length != 3 || integer_length > 3 || starts_with_zero)) {
    flags |= kShowsSeparator;
  }
  return value / kPowersOfTen[digits.fraction_length];  // the operands are exact, so it rounds once
}

double scan_time(std::string_view field, unsigned& flags) {
  const std::optional<double> time = parse_iso_time(field);
  if (!time && !is_missing_value(field)) flags |= kMisfit;
  return time.value_or(NAN);
}

struct ColumnScan {
  Size position;
  Storage storage;
  char separator = '.';
  unsigned flags = 0;
  Column column{""};
};

ColumnScan choose_storage(const Records& head, Size position, Size column_count) {
  constexpr Size kMinWideColumnCount = 64;
  const auto fits = [&](const auto& scan) {
    unsigned flags = 0;
    for (Size row = 0; row < head.size() && (flags & kMisfit) == 0; ++row) {
      if (head.width(row) > position) scan(head.get_field(row, position), flags);
    }
    return (flags & kMisfit) == 0;
  };
  if (column_count >= kMinWideColumnCount && fits([](std::string_view field, unsigned& flags) {
        if (field.size() != 1 || unsigned(field[0] - '0') > 9) flags |= kMisfit;
      })) {
    return {position, Storage::digit};
  }
  for (const char separator : {'.', ','}) {
    if (fits([&](std::string_view field, unsigned& flags) {
          scan_number(field, separator, flags);
        })) {
      return {position, Storage::number, separator};
    }
  }
  return {position, fits(scan_time) ? Storage::time : Storage::string};
}

// Whole lines that one thread parses straight into their rows of the columns.
struct alignas(64) TextChunk {
  RecordText source;
  Size first_row = 0, max_row_count = 0, row_count = 0;
  LineIndex lines = {};
  std::vector<unsigned> flags = {};            // for each scan
  std::vector<StringIndex> dictionaries = {};  // for each scan of strings
};

void scan_block(const Records& rows, std::span<ColumnScan> scans, TextChunk& chunk) {
  const Size first_row = chunk.first_row + chunk.row_count;
  std::vector<std::string_view> strings;
  auto dictionary = chunk.dictionaries.begin();
  for (std::size_t i = 0; i < scans.size(); ++i) {
    ColumnScan& scan = scans[i];
    unsigned flags = chunk.flags[i];
    const auto store = [&](auto* values, const auto& convert) {
      if ((flags & kMisfit) != 0) return;
      // All rows have the same width.
      const std::string_view* field = &rows.get_fields(0)[scan.position];
      for (Size row = 0, width = rows.width(0), count = rows.size(); row < count; ++row) {
        values[row] = convert(field[row * width]);
      }
    };
    if (scan.storage == Storage::number) {
      store(&scan.column.numbers[first_row],
            [&, separator = scan.separator](std::string_view field) {
              return scan_number(field, separator, flags);
            });
    } else if (scan.storage == Storage::time) {
      store(&scan.column.numbers[first_row],
            [&](std::string_view field) { return scan_time(field, flags); });
    } else if (scan.storage == Storage::digit) {
      store(&scan.column.digits[first_row], [&](std::string_view field) {
        if (field.size() == 1 && unsigned(field[0] - '0') < 10) return std::uint8_t(field[0] - '0');
        flags |= kMisfit;
        return std::uint8_t{0};
      });
    } else {
      strings.resize(rows.size());
      store(strings.data(), std::identity());
      std::ranges::copy((dictionary++)->add_all_but_blanks(strings), &scan.column.codes[first_row]);
    }
    chunk.flags[i] = flags;
  }
}

void scan_chunk(const TableLayout& layout, std::span<ColumnScan> scans, TextChunk& chunk) {
  chunk.flags.resize(scans.size());
  chunk.dictionaries.resize(std::ranges::count(scans, Storage::string, &ColumnScan::storage));
  const char* released_end = chunk.source.text.data();
  const std::less<> precedes;
  for_each_block(chunk.source, [&](const Records& rows) {
    for (Size row = 0; row < rows.size(); ++row) {
      if (rows.width(row) != std::ssize(layout.names)) {
        throw Error(fmt::format("line {} has {} fields, but most lines have {}", rows.line(row),
                                rows.width(row), layout.names.size()));
      }
      chunk.lines.add_row(chunk.row_count + row, rows.line(row));
    }
    scan_block(rows, scans, chunk);
    chunk.row_count += rows.size();
    const char* end = rows.get_field(0, 0).data();  // outside the text, if the field was quoted
    if (precedes(released_end, end) && precedes(end, std::to_address(chunk.source.text.end())) &&
        end - released_end > 1 << 23) {
      layout.text.release_pages({std::exchange(released_end, end), end});
    }
    return true;
  });
  layout.text.release_pages(chunk.source.text);
}

Size count_newlines(std::string_view text) {
  Size count = 0;
  for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(text.size(), 240))) {
    std::uint8_t block_count = 0;  // a narrow sum vectorises several times better
    for (const char c : text.substr(0, 240)) block_count += std::uint8_t(c == '\n');
    count += block_count;
  }
  return count;
}

std::vector<TextChunk> make_chunks(const TableLayout& layout, Size count) {
  std::vector<TextChunk> chunks;
  for (const std::string_view text : split_into_chunks(layout.rows.text, count)) {
    chunks.emplace_back(layout.rows).source.text = text;
  }
  parallel_for(count,
               [&](Size i) { chunks[i].max_row_count = count_newlines(chunks[i].source.text); });
  Size line = layout.rows.first_line;
  Size row = 0;
  for (TextChunk& chunk : chunks) {
    chunk.source.first_line = std::exchange(line, line + chunk.max_row_count);
    // Blank lines must not make a wide table take more memory than its text justifies.
    chunk.max_row_count =
        1 + std::min(chunk.max_row_count, std::ssize(chunk.source.text) / std::ssize(layout.names));
    chunk.first_row = std::exchange(row, row + chunk.max_row_count);
  }
  if (row > kMaxIndex) throw Error(fmt::format("it has more rows than the limit of {}", kMaxIndex));
  return chunks;
}

// Closes the gaps between the chunks' rows, and merges their dictionaries.
void merge_chunks(std::span<TextChunk> chunks, ColumnScan& scan, Size scan_index,
                  Size dictionary_index) {
  Column& column = scan.column;
  Size row_count = 0;
  const auto compact = [&](auto& values) {
    if (values.empty()) return;
    for (const TextChunk& chunk : chunks) {
      const auto first = values.begin() + chunk.first_row;
      if (chunk.first_row > row_count) {
        std::copy_n(first, chunk.row_count, values.begin() + row_count);
      }
      row_count += chunk.row_count;
    }
    values.resize(row_count);
  };
  for (TextChunk& chunk : chunks) {
    scan.flags |= chunk.flags[scan_index];
    if (scan.storage != Storage::string) continue;
    StringIndex dictionary = std::move(chunk.dictionaries[dictionary_index]);
    if (&chunk == chunks.data()) {
      column.dictionary = std::move(dictionary);
      continue;
    }
    const std::vector<Index> codes = column.dictionary.add_all(dictionary);
    for (Index& code : std::span(column.codes).subspan(chunk.first_row, chunk.row_count)) {
      if (code != Column::kBlank) code = codes[code];
    }
  }
  compact(column.numbers);
  compact(column.digits);
  compact(column.codes);
}

void scan_columns(const TableLayout& layout, std::span<ColumnScan> scans, Size chunk_count) {
  std::vector<TextChunk> chunks = make_chunks(layout, chunk_count);
  const Size max_row_count = chunks.back().first_row + chunks.back().max_row_count;
  std::vector<Size> dictionary_indices;
  Size dictionary_count = 0;
  double row_bytes = 0;
  for (const ColumnScan& scan : scans) {
    dictionary_indices.push_back(dictionary_count);
    dictionary_count += Size(scan.storage == Storage::string);
    row_bytes += scan.storage == Storage::digit ? 1 : scan.storage == Storage::string ? 4 : 8;
  }
  if (const double bytes = row_bytes * double(max_row_count); bytes > 1 << 24) {
    layout.text.release_pages(layout.rows.text);
    require_memory(bytes, "the table", "give a smaller one, or a machine with more memory");
  }
  parallel_for(std::ssize(scans), [&](Size i) {
    Column& column = scans[i].column = Column(layout.names[scans[i].position]);
    scans[i].flags = 0;
    if (scans[i].storage == Storage::string) {
      return resize_large_vector(column.codes, max_row_count);
    }
    if (scans[i].storage == Storage::digit) {
      return resize_large_vector(column.digits, max_row_count);
    }
    resize_large_vector(column.numbers, max_row_count);
  });
  try {
    parallel_for(chunk_count, [&](Size i) { scan_chunk(layout, scans, chunks[i]); });
  } catch (const Error&) {
    if (chunk_count == 1) throw;
    return scan_columns(layout, scans, 1);  // a chunk may have ended inside a quoted field
  }
  auto lines = std::make_shared<LineIndex>();
  for (Size row = 0; const TextChunk& chunk : chunks) {
    lines->append(chunk.lines, std::exchange(row, row + chunk.row_count));
  }
  parallel_for(std::ssize(scans), [&](Size i) {
    merge_chunks(chunks, scans[i], i, dictionary_indices[i]);
    scans[i].column.lines = lines;
  });
}

void scan_columns(const TableLayout& layout, std::span<ColumnScan> scans) {
  constexpr Size kMaxChunkCount = 8;  // the dictionaries of more chunks take too long to merge
  if (scans.empty()) return;
  scan_columns(layout, scans,
               std::min(kMaxChunkCount, get_chunk_count(std::ssize(layout.rows.text), 1 << 18)));
}

// Scans the columns again for which `get_storage` returns another storage.
template <class GetStorage>
void rescan_columns(const TableLayout& layout, std::span<ColumnScan> scans,
                    const GetStorage& get_storage) {
  std::vector<ColumnScan> changed;
  for (ColumnScan& scan : scans) {
    if (const Storage storage = get_storage(scan); storage != scan.storage) {
      changed.push_back({scan.position, storage, scan.separator});
      scan.column = Column("");
    }
  }
  scan_columns(layout, changed);
  for (ColumnScan& scan : changed) scans[scan.position] = std::move(scan);
}

// The decimal separator that the numbers of a column show. Text such as "1,2" beside words does not
// count.
std::optional<char> find_shown_separator(const ColumnScan& scan) {
  if ((scan.flags & kShowsSeparator) != 0) return scan.separator;
  const StringIndex& strings = scan.column.dictionary;
  std::set<char> separators;
  Size text_count = 0;
  for (Index code = 0; code < strings.size(); ++code) {
    if (!parse_number(strings[code]) && !is_missing_value(strings[code]) &&
        10 * ++text_count > std::min<Size>(strings.size(), 10000)) {
      return {};
    }
    if (const std::optional<char> separator = find_decimal_separator(strings[code])) {
      separators.insert(*separator);
    }
  }
  return separators.size() == 1 ? std::optional(*separators.begin()) : std::nullopt;
}

// A column's own numbers decide, else those of the whole file if they agree.
std::optional<char> resolve_decimal_separators(const TableLayout& layout,
                                               std::span<ColumnScan> scans) {
  std::vector<std::optional<char>> separators(scans.size());
  parallel_for(std::ssize(scans), [&](Size i) { separators[i] = find_shown_separator(scans[i]); });
  const bool has_points = std::ranges::contains(separators, '.');
  const bool has_commas = std::ranges::contains(separators, ',');
  std::optional<char> shown = layout.given_decimal_separator;
  if (!shown && has_points != has_commas) shown = has_points ? '.' : ',';
  rescan_columns(layout, scans, [&](const ColumnScan& scan) {
    std::optional<char>& separator = separators[scan.position];
    if (!separator && layout.splits_decimals_at_any_separator) {
      separator = scan.storage == Storage::string ? ',' : scan.separator;
    }
    if (!separator) separator = shown;
    if (!separator) separator = layout.default_decimal_separator;
    // Without evidence, the convention of the delimiter holds only for its own separator.
    const char conventional = layout.rows.delimiter == ';' ? ',' : '.';
    if (!separator && (scan.flags & kHasSeparator) != 0 && scan.separator == conventional) {
      separator = conventional;
    }
    return (scan.flags & kHasSeparator) != 0 && separator != scan.separator ? Storage::string
                                                                            : scan.storage;
  });
  for (ColumnScan& scan : scans) scan.column.decimal_separator = separators[scan.position];
  return shown;
}

}  // namespace

Table read_delimited_table(const TableLayout& layout) {
  const Size column_count = std::ssize(layout.names);
  const Records head = read_first_records(layout.rows);
  std::vector<ColumnScan> scans;
  scans.reserve(column_count);
  for (Size i = 0; i < column_count; ++i) scans.push_back(choose_storage(head, i, column_count));
  scan_columns(layout, scans);
  for (int pass = 0; pass < 2; ++pass) {
    rescan_columns(layout, scans, [](const ColumnScan& scan) {
      if ((scan.flags & kMisfit) == 0) return scan.storage;
      return scan.storage == Storage::digit ? Storage::number : Storage::string;
    });
  }
  Table table;
  table.decimal_separator = resolve_decimal_separators(layout, scans);
  const auto shared_layout = std::make_shared<const TableLayout>(layout);
  for (ColumnScan& scan : scans) {
    Column& column = table.columns.emplace_back(std::move(scan.column));
    column.position = scan.position;
    if (scan.storage != Storage::string) {
      column.type = scan.storage == Storage::time ? ValueType::time : ValueType::number;
      column.is_verbatim = column.type == ValueType::number && (scan.flags & kNotVerbatim) == 0;
    }
    if (column.is_verbatim || column.type == ValueType::string) continue;
    column.read_strings = [shared_layout, position = scan.position] {
      ColumnScan strings{position, Storage::string};
      scan_columns(*shared_layout, {&strings, 1});
      return std::move(strings.column);
    };
  }
  return table;
}

}  // namespace hopgrad
