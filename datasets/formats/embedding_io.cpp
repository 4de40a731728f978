#include "datasets/formats/embedding_io.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "datasets/formats/npy.hpp"
#include "datasets/formats/parsed_file.hpp"
#include "datasets/io/files.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/string_index.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

// Empty if the id has none.
std::string_view get_namespace_prefix(std::string_view id) {
  return id.contains('\0') ? id.substr(0, id.find('\0')) : "";
}

// One line for each node: `start` gives what precedes its numbers.
template <class Start>
void write_lines(const fs::path& path, const Embeddings& vectors, const std::string& header,
                 const Start& start, char separator, std::string_view end) {
  AtomicFileWriter file(path);
  file.write(header);
  file.write_rows(std::ssize(vectors.ids), [&](Size row, std::string& text) {
    text += start(strip_namespace(vectors.ids[row]), get_namespace_prefix(vectors.ids[row]));
    for (Size i = 0; i < vectors.width; ++i) {
      if (i > 0) text += separator;
      append_number(text, vectors.values[row * vectors.width + i]);
    }
    text += end;
  });
  file.commit();
}

void write_npy(const fs::path& path, const Embeddings& vectors) {
  AtomicFileWriter ids(get_ids_path(path));
  AtomicFileWriter matrix(path);
  for (const std::string& id : vectors.ids) ids.write(fmt::format("{}\n", strip_namespace(id)));
  matrix.write(make_npy_header(std::ssize(vectors.ids), vectors.width));
  matrix.write({reinterpret_cast<const char*>(vectors.values.data()),
                vectors.values.size() * sizeof(float)});
  ids.flush();
  matrix.commit();
  ids.commit();
}

Embeddings from_npy(const fs::path& path) {
  const Array matrix = read_npy(read_file(path, kMaxMatrixBytes));
  if (matrix.size() == 0) return {};
  Embeddings vectors{{}, matrix.get_column_count(), matrix.values()};
  if (!fs::exists(get_ids_path(path))) {
    vectors.ids = make_sequential_ids(matrix.get_row_count());
    return vectors;
  }
  const std::string text = read_text(get_ids_path(path));
  for (std::string_view rest = text; !rest.empty();) vectors.ids.emplace_back(take_line(rest));
  if (std::ssize(vectors.ids) != matrix.get_row_count()) {
    throw Error(fmt::format("it has {} rows, but {} has {} ids", matrix.get_row_count(),
                            quote_path(get_ids_path(path)), vectors.ids.size()));
  }
  return vectors;
}

// Calls parse(line, vectors) for each line that is not blank, which adds one id and its values.
template <class Parse>
Embeddings from_lines(std::string_view text, Size first_line, const Parse& parse) {
  Embeddings vectors;
  for (Size number = first_line; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    const Size before = std::ssize(vectors.values);
    const bool parsed = parse(line, vectors);
    if (before == 0) vectors.width = std::ssize(vectors.values);
    if (!parsed || vectors.width == 0 || std::ssize(vectors.values) != before + vectors.width) {
      throw Error(fmt::format("line {} is not an id and a vector like the others", number));
    }
  }
  return vectors;
}

bool parse_json_line(std::string_view line, Embeddings& vectors) {
  try {
    const auto json = nlohmann::json::parse(line);
    const auto& id = json.at("id");
    const std::string text =
        id.is_string() ? id.get<std::string>() : std::to_string(id.get<std::int64_t>());
    const std::string id_namespace = json.value("namespace", "");
    if (text.contains('\0') || id_namespace.contains('\0')) return false;
    vectors.ids.push_back(id_namespace.empty() ? text : qualify_id(id_namespace, text));
    for (const auto& value : json.at("vector")) vectors.values.push_back(value.get<float>());
    return true;
  } catch (const nlohmann::json::exception&) {
    return false;
  }
}

std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view word = line.substr(0, std::min(line.find(' '), line.find('\t')));
  line.remove_prefix(word.size());
  return word;
}

// word2vec knows neither quotes nor comments.
bool parse_word2vec_line(std::string_view line, Embeddings& vectors) {
  vectors.ids.emplace_back(take_word(line));
  for (std::string_view word; !(word = take_word(line)).empty();) {
    const std::optional<double> value = parse_number(word);
    if (!value) return false;
    vectors.values.push_back(float(*value));
  }
  return true;
}

Embeddings from_word2vec(std::string_view text) {
  std::string_view counts = take_line(text);
  Embeddings vectors = from_lines(text, 2, parse_word2vec_line);
  if (parse_number(take_word(counts)) != double(vectors.ids.size()) ||
      parse_number(take_word(counts)) != double(vectors.width)) {
    throw Error(fmt::format("it has {} vectors of {}, which its first line must say",
                            vectors.ids.size(), vectors.width));
  }
  return vectors;
}

void check_contents(const Embeddings& vectors) {
  if (vectors.values.empty()) throw Error("it has no vectors");
  StringIndex seen;
  for (Size row = 0; row < std::ssize(vectors.ids); ++row) {
    const std::string_view id = strip_namespace(vectors.ids[row]);
    const auto first = vectors.values.begin() + row * vectors.width;
    if (seen.add(vectors.ids[row]) != row) throw Error(fmt::format("{:?} has two vectors", id));
    if (vectors.ids[row].contains('\0') != vectors.ids[0].contains('\0')) {
      throw Error(fmt::format("only one of the ids {:?} and {:?} has a namespace",
                              strip_namespace(vectors.ids[0]), id));
    }
    if (!std::all_of(first, first + vectors.width,
                     [](float value) { return std::isfinite(value); })) {
      throw Error(fmt::format("the vector of {:?} is not finite", id));
    }
  }
}

}  // namespace

fs::path get_ids_path(fs::path vectors) {
  return get_format_extension(vectors) == ".npy" ? vectors.replace_extension(".ids.txt") : vectors;
}

std::vector<std::string> get_qualified_ids(const Dataset& data) {
  std::vector<std::string> ids = data.ids;
  if (data.namespace_ends.empty()) return ids;
  for (Index node = 0; node < std::ssize(ids); ++node) {
    ids[node] = qualify_id(data.get_namespace(node), ids[node]);
  }
  return ids;
}

void check_vector_output(const fs::path& path, const std::vector<std::string>& ids) {
  const std::string format = to_lower_case(path.extension().string());
  const bool is_csv = format == ".csv" || (format.empty() && is_stream(path));
  if (!is_csv && format != ".npy" && format != ".emb" && format != ".jsonl") {
    throw Error(fmt::format("cannot write vectors to {}: it must end in .csv, .npy, .emb or .jsonl",
                            quote_path(path)));
  }
  const char* forbidden = format == ".emb" ? " \t\r\n" : format == ".npy" ? "\r\n" : "";
  const bool drops_namespaces = !is_csv && format != ".jsonl";
  StringIndex seen;
  for (const std::string& qualified_id : ids) {
    const std::string_view id = strip_namespace(qualified_id);
    if (drops_namespaces && id.size() < qualified_id.size()) {
      if (seen.find(id)) {
        throw Error(
            fmt::format("the id {:?} occurs in two namespaces, which a {} file cannot distinguish; "
                        "write .csv or .jsonl",
                        id, format));
      }
      seen.add(id);
    }
    if (id.find_first_of(forbidden) == std::string::npos) continue;
    throw Error(
        fmt::format("the id {:?} has white space that a {} file cannot hold; write .csv or .jsonl",
                    id, format));
  }
  AtomicFileWriter::check(path);
}

void write_embeddings(const fs::path& path, const Embeddings& vectors) {
  check_vector_output(path, vectors.ids);
  const std::string format = get_format_extension(path);
  if (format == ".npy") return write_npy(path, vectors);
  if (format == ".emb") {
    return write_lines(
        path, vectors, fmt::format("{} {}\n", vectors.ids.size(), vectors.width),
        [](std::string_view id, std::string_view /*id_namespace*/) {
          return std::string(id) + " ";
        },
        ' ', "\n");
  }
  if (format == ".jsonl") {
    const auto start = [](std::string_view id, std::string_view id_namespace) {
      std::string text = R"({"id":)" + nlohmann::json(id).dump();
      if (!id_namespace.empty()) text += R"(,"namespace":)" + nlohmann::json(id_namespace).dump();
      return text + R"(,"vector":[)";
    };
    return write_lines(path, vectors, "", start, ',', "]}\n");
  }
  const bool has_namespaces = !vectors.ids.empty() && vectors.ids[0].contains('\0');
  const auto start = [&](std::string_view id, std::string_view id_namespace) {
    return escape_csv_field(id) + "," +
           (has_namespaces ? escape_csv_field(id_namespace) + "," : "");
  };
  write_lines(path, vectors,
              fmt::format("id,{}v{}\n", has_namespaces ? "namespace," : "",
                          fmt::join(make_sequential_ids(vectors.width), ",v")),
              start, ',', "\n");
}

bool is_vector_file(const fs::path& path) {
  const std::string format = get_format_extension(path);
  return format == ".emb" || format == ".vec" || format == ".jsonl" ||
         (format == ".npy" && fs::exists(get_ids_path(path)));
}

Embeddings read_embedding_file(const fs::path& path, const std::string& encoding) {
  const std::string format = get_format_extension(path);
  Embeddings vectors = format == ".npy" ? from_npy(path)
                       : format == ".jsonl"
                           ? from_lines(read_text(path, encoding), 1, parse_json_line)
                           : from_word2vec(read_text(path, encoding));
  check_contents(vectors);
  return vectors;
}

Embeddings convert_embedding_table(Column ids, std::vector<Column> columns) {
  ids.convert_to_strings();
  Column namespaces("namespace");
  if (const std::optional<Size> found = find_column(get_names(columns), "namespace")) {
    namespaces = take_column(columns, *found);
    namespaces.convert_to_strings();
  }
  Embeddings vectors{
      {}, std::ssize(columns), std::vector<float>(ids.get_row_count() * columns.size())};
  for (Column& column : columns) column.convert_to_numbers();
  for (Size row = 0; row < ids.get_row_count(); ++row) {
    if (ids.is_blank(row)) ids.throw_at_row(row, "an id is blank");
    const std::string_view id_namespace = namespaces.get_string(row);
    vectors.ids.push_back(id_namespace.empty() ? std::string(ids.get_string(row))
                                               : qualify_id(id_namespace, ids.get_string(row)));
    for (Size i = 0; i < vectors.width; ++i) {
      if (columns[i].is_blank(row)) {
        columns[i].throw_at_row(row, fmt::format("{:?} has no number", columns[i].name));
      }
      vectors.values[row * vectors.width + i] = float(columns[i].get_number(row));
    }
  }
  check_contents(vectors);
  return vectors;
}

}  // namespace hopgrad
