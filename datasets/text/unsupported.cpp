#include "datasets/text/unsupported.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "datasets/io/files.hpp"
#include "datasets/text/text.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

using namespace std::string_view_literals;

struct Conversion {
  std::string_view format_name;
  std::string command;                     // takes the input path as its next argument
  std::string_view output_extension = {};  // if set, the output path is the last argument
  bool executes_input = false;
};

Conversion make_pandas_conversion(std::string_view format_name, std::string_view read_call) {
  return {format_name,
          fmt::format(R"py(python3 -c "import sys, pandas; pandas.{}.to_csv(sys.argv[2], )py"
                      R"py(index=False)")py",
                      read_call),
          ".csv"};
}

std::string make_networkx_command(std::string_view statements) {
  return fmt::format(R"(python3 -c "import sys, networkx as nx; {}")", statements);
}

Conversion make_torch_conversion() {
  return {"a PyTorch file",
          R"py(python3 -c "import sys, numpy, torch; d = torch.load(sys.argv[1], 'cpu', )py"
          R"py(weights_only=False); d = {'data': d} if torch.is_tensor(d) else dict(d[0] if )py"
          R"py(isinstance(d, (tuple, list)) else d); numpy.savez(sys.argv[2], **{k: v.detach() )py"
          R"py(for k, v in d.items() if torch.is_tensor(v)})")py",
          ".npz", true};
}

Conversion identify_zip_archive(std::string_view bytes) {
  if (bytes.contains("[Content_Types].xml") || bytes.contains("xl/workbook.xml") ||
      bytes.contains("xl/worksheets/")) {
    return make_pandas_conversion("an Excel workbook (xlsx)", "read_excel(sys.argv[1])");
  }
  if (bytes.contains("/data.pkl")) return make_torch_conversion();
  if (bytes.contains("\x93NUMPY") || bytes.contains(".npy\x01\x00"sv)) {
    return {"a NumPy archive without the extension .npz", "cp", ".npz"};
  }
  return {"a zip archive", "python3 -m zipfile -e", ".extracted"};
}

// Each signature includes a byte that text cannot have: "PAR1" alone is also the name of a protein.
std::optional<Conversion> identify_binary_format(std::string_view bytes) {
  const auto has_signature = [&](std::string_view signature, std::size_t offset = 0) {
    return bytes.size() >= offset && bytes.substr(offset).starts_with(signature);
  };
  if (has_signature("PAR1\x15")) {
    return make_pandas_conversion("a Parquet file", "read_parquet(sys.argv[1])");
  }
  if (has_signature("ARROW1\0"sv) || has_signature("FEA1\0"sv)) {
    return make_pandas_conversion("a Feather (Arrow) file", "read_feather(sys.argv[1])");
  }
  if (has_signature("\xFF\xFF\xFF\xFF")) {
    return Conversion{"an Arrow stream",
                      R"py(python3 -c "import sys, pyarrow; pyarrow.ipc.open_stream(sys.argv[1]))py"
                      R"py(.read_pandas().to_csv(sys.argv[2], index=False)")py",
                      ".csv"};
  }
  if (has_signature("\xD0\xCF\x11\xE0")) {
    return make_pandas_conversion("an Excel workbook (xls)", "read_excel(sys.argv[1])");
  }
  if (has_signature("PK\x03\x04")) return identify_zip_archive(bytes);
  if (has_signature("ustar\0"sv, 257) || has_signature("ustar  \0"sv, 257)) {
    return Conversion{"a tar archive", "tar -xf"};
  }
  if (has_signature("BZh") && has_signature("1AY&SY", 4)) {
    return Conversion{"a bzip2 file", "bzip2 -dk"};
  }
  if (has_signature("\xFD"
                    "7zXZ\0"sv)) {
    return Conversion{"an xz file", "xz -dk"};
  }
  if (has_signature("\x28\xB5\x2F\xFD")) return Conversion{"a Zstandard (zstd) file", "zstd -d"};
  if (has_signature("SQLite format 3\0"sv)) {
    return Conversion{
        "an SQLite database",
        R"py(python3 -c "import sys, sqlite3, pandas; c = sqlite3.connect(sys.argv[1]); )py"
        R"py([pandas.read_sql(f'select * from [{t}]', c).to_csv(f'{sys.argv[2]}{t}.csv', )py"
        R"py(index=False) for t, in c.execute('select name from sqlite_master where type = ?', )py"
        R"py(['table']).fetchall()]")py",
        "."};
  }
  if (has_signature("\x80\x02\x8A\x0A\x6C\xFC\x9C")) return make_torch_conversion();
  if (bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5) {
    Conversion conversion =
        bytes.contains("networkx.classes")
            ? Conversion{"a Python pickle of a NetworkX graph",
                         make_networkx_command("import pickle; nx.write_gml(pickle.load(open("
                                               "sys.argv[1], 'rb')), sys.argv[2], str)"),
                         ".gml"}
            : make_pandas_conversion("a Python pickle",
                                     "DataFrame(pandas.read_pickle(sys.argv[1]))");
    conversion.executes_input = true;
    return conversion;
  }
  return {};
}

// Whether `key` occurs in `json` with a value that starts with `value_start`, whitespace aside.
bool has_json_member(std::string_view json, std::string_view key, std::string_view value_start) {
  std::string compact(json);
  std::erase_if(compact, [](char c) { return " \t\r\n"sv.contains(c); });
  return compact.contains(fmt::format("\"{}\":{}", key, value_start));
}

std::optional<Conversion> identify_text_format(std::string_view text, std::string_view extension) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text = trim_whitespace(text);
  if (text.starts_with('<') && text.contains("<gexf")) {
    return Conversion{
        "a GEXF file",
        make_networkx_command("g = nx.read_gexf(sys.argv[1]); [d.pop('viz', 0) for d in "
                              "g.nodes.values()]; nx.write_graphml(g, sys.argv[2])"),
        ".graphml"};
  }
  if (text.starts_with('<') && text.contains("<graphml") && extension != ".graphml") {
    return Conversion{"GraphML without the extension .graphml", "cp", ".graphml"};
  }
  if (text.starts_with('{') &&
      (has_json_member(text, "nodes", "[{") || has_json_member(text, "links", "[{") ||
       has_json_member(text, "edges", "[{")) &&
      !has_json_member(text, "elements", "{")) {
    return Conversion{
        "node-link JSON",
        make_networkx_command("import json; d = json.load(open(sys.argv[1], 'rb')); nx.write_gml("
                              "nx.node_link_graph(d, edges='links' if 'links' in d else 'edges'), "
                              "sys.argv[2], str)"),
        ".gml"};
  }
  while (text.starts_with('%')) {
    take_line(text);
    text = trim_whitespace(text);
  }
  const std::string keyword = to_lower_case(text.substr(0, text.find_first_of(" \t\r\n")));
  if (keyword == "*vertices" || keyword == "*network") {
    return Conversion{"a Pajek file",
                      make_networkx_command("g = nx.read_pajek(sys.argv[1]); [d.clear() for d in "
                                            "g.nodes.values()]; nx.write_graphml(g, sys.argv[2])"),
                      ".graphml"};
  }
  return {};
}

std::string quote_shell_argument(const std::string& path) {
  std::string quoted = path.starts_with('-') ? "'./" : "'";
  for (const char c : path) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

void reject_unsupported_format(std::string_view first_bytes, const std::filesystem::path& path) {
  first_bytes = first_bytes.substr(0, 1 << 16);
  std::optional<Conversion> conversion = identify_binary_format(first_bytes);
  if (!conversion) conversion = identify_text_format(first_bytes, get_format_extension(path));
  if (!conversion) return;
  std::string command = conversion->command + " " + quote_shell_argument(path.string());
  if (!conversion->output_extension.empty()) {
    // The extension is appended, so that converting edges.parquet cannot replace edges.csv.
    command +=
        " " + quote_shell_argument(path.filename().string().append(conversion->output_extension));
  }
  throw Error(fmt::format(
      "it is {}, which hopgrad does not read; {}convert it with: {}", conversion->format_name,
      conversion->executes_input ? "loading it can execute code, so only if you trust it, " : "",
      command));
}

}  // namespace hopgrad
