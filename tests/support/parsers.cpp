#include "tests/support/parsers.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "datasets/formats/arrays.hpp"
#include "datasets/formats/gml.hpp"
#include "datasets/formats/graphml.hpp"
#include "datasets/formats/lists.hpp"
#include "datasets/formats/matrix_market.hpp"
#include "datasets/formats/npy.hpp"
#include "datasets/formats/pickle.hpp"
#include "datasets/ingest/join.hpp"
#include "datasets/ingest/table_files.hpp"
#include "datasets/split.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/unsupported.hpp"
#include "models/tasks/classify.hpp"
#include "models/tasks/model_file.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {
namespace {

void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

Dataset join_and_check(std::vector<ParsedFile> files, const GraphFiles& options = {}) {
  Dataset data = join(std::move(files), options);
  ensure_split(data, {}, 0);
  const Size nodes = data.graph.get_node_count();
  const Csr& features = data.graph.features.to_csr();
  for (const Csr* matrix :
       {&std::as_const(data.graph.adjacency), &features, &std::as_const(data.labels)}) {
    try {
      data.graph.features.check();
      matrix->check();
    } catch (const Error& error) {
      require(false, error.what());
    }
    require(matrix->get_row_count() == nodes, "a row for each node");
    require(std::ranges::all_of(matrix->values, [](float x) { return std::isfinite(x); }),
            "finite");
  }
  StringIndex ids;
  for (Index node = 0; node < nodes; ++node) {
    ids.add(qualify_id(data.get_namespace(node), data.ids[node]));
  }
  require(ids.size() == nodes && !std::ranges::contains(data.ids, ""), "distinct ids");
  require(std::ssize(data.class_names) == data.classes(), "a name for each class");
  return data;
}

// The first byte chooses among a parser's ways.
int take_choice(std::string_view& bytes, int choices) {
  if (bytes.empty()) throw Error("it is empty");
  const int choice = static_cast<unsigned char>(bytes[0]) % '0' % choices;
  bytes.remove_prefix(1);
  return choice;
}

// What read_text() lets through.
std::string convert_to_text(std::string_view bytes) {
  if (!is_utf8(bytes) || bytes.find_first_of(std::string_view("\0\r", 2)) != bytes.npos) {
    throw Error("it is not text");
  }
  return std::string(bytes);
}

// Millions of empty rows are allowed, but would leave a fuzzer no time for anything else.
void skip_if_huge(Size rows, Size columns) {
  if (std::max(rows, columns) > 10'000 && std::max(rows, columns) < 10'000'000) {
    throw Error("it is slow");
  }
}

void read_pickle(std::string_view bytes) {
  const int choice = take_choice(bytes, 3);
  if (choice == 0) pickle::read_matrix(bytes);
  if (choice == 1) pickle::read_sparse_matrix(bytes);
  if (choice == 2) pickle::read_neighbour_lists(bytes);
}

void read_in_any_role(int choice, const MatrixData& matrix) {
  const StoredMatrices file = {{"", [&] { return matrix; }}};
  join_and_check({choice == 0   ? read_graph_arrays(file, {})
                  : choice == 1 ? read_feature_arrays(file)
                                : read_label_arrays(file)});
}

// "NAME=ARRAY" for each array, separated by "@@".
void read_archive(std::string_view bytes) {
  StoredMatrices archive;
  for (const auto range : std::views::split(bytes, std::string_view("@@"))) {
    const std::string_view entry(range);
    const Array array = read_npy(std::string(entry.substr(entry.find('=') + 1)));
    skip_if_huge(array.get_row_count(), array.get_column_count());
    archive.push_back(
        {convert_to_text(entry.substr(0, entry.find('='))), [array] { return MatrixData(array); }});
  }
  join_and_check({read_graph_arrays(archive, {})});
}

void read_array(std::string_view bytes) {
  const int choice = take_choice(bytes, 4);
  if (choice == 3) return read_archive(bytes);
  const Array array = read_npy(std::string(bytes));
  skip_if_huge(array.get_row_count(), array.get_column_count());
  read_in_any_role(choice, array);
}

// A table of edges and, after an "@", one about the nodes.
Dataset read_tables(std::string_view bytes) {
  const int choice = take_choice(bytes, 10);
  const std::string text = convert_to_text(bytes);
  GraphFiles options{.direction = std::nullopt};
  if (choice == 4) options.layout.header = true;
  if (choice == 5) options.layout = {false, " "};
  if (choice == 6) options.label = "class";
  if (choice == 8) options.default_label = "0";
  const std::size_t middle = text.find('@');
  std::vector<ParsedFile> files = {
      read_edge_table(Text(text.substr(0, middle)), options, choice == 9 ? ".sif" : "")};
  if (middle == std::string::npos) return join_and_check(files, options);
  const Text rest(text.substr(middle + 1));
  files.push_back(choice == 1 || choice == 8 ? read_label_table(rest, options, {files})
                  : choice == 2              ? read_split_table(rest, options, {files})
                  : choice == 3              ? read_linqs_content(rest, options)
                                             : read_node_table(rest, options, {files}));
  assign_namespace(files.back(), "", options, {std::span(files).first(1)});
  Dataset data = join_and_check(files, options);
  options.like = data.schema;
  if (choice == 0) {
    require(join_and_check(files, options).graph.features.to_csr().values ==
                data.graph.features.to_csr().values,
            "a model reads its own files as they were read for it");
  }
  return data;
}

void read_other_text(std::string_view bytes) {
  const int choice = take_choice(bytes, 8);
  reject_unsupported_format(bytes, "file.graphml");
  if (choice == 7) return void(join_and_check({read_graphml(std::string(bytes), {})}));
  const std::string text = convert_to_text(bytes);
  if (choice < 3) {
    const SparseEntries matrix = read_matrix_market(text);
    skip_if_huge(matrix.rows, matrix.columns);
    return read_in_any_role(choice, matrix);
  }
  join_and_check({choice == 3   ? read_gml(text, {})
                  : choice == 4 ? read_adjacency_list(text, {})
                  : choice == 5 ? read_class_lists(text)
                                : read_feature_lists(text)});
}

constexpr const char* kTables =
    "0source,target,weight\na,b,1.5\nb,\"c,d\",2\n# note\ne,a,0\n@id;age;colour;class;split\n"
    "a;1,5;red;x|y;train\nb;;red;x;test\n\"c,d\";1.200,5;blue;y;val\nf;NA;;y;train\n";

constexpr const char* kInteractionTables =
    "0date,user_id,amount,item_id\n2026-01-02T03:04:05.6+01:00,1,2.5,1\n2026-01-03,2,1e3,1\n@"
    "user_id,seen,tags,v,train_mask\n1,13/01/26 3:04 PM,x|y,[1 2],1\n2,4 Jan 2026,y,[3 4],0\n";

std::string make_small_model() {
  ClassifyJob job{get_default_hyperparameters(ModelType::magcn)};
  job.hyperparameters.model.width = job.hyperparameters.model.heads = 1;
  job.hyperparameters.training.epochs = 1;
  return serialise_model(classify_nodes(read_tables(kTables), job).model);
}

}  // namespace

std::vector<Parser> parsers() {
  PlanetoidFiles pickles = make_tiny_planetoid();
  const std::string square = make_npy<float>("<f4", "3, 3", {0, 1, 0, 2, 0, 0, 0, 1, 0});
  const std::string market =
      "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 2\n2 1 0.5\n3 2 1\n";
  const std::string gml =
      "3graph [ directed 1 node [ id 1 label \"A&#233;\" g [ x 1 ] ]\nnode [ id 2 label \"b\" ] "
      "edge [ source 1 target 2 weight 3 ] ]";
  return {
      {"pickle",
       read_pickle,
       {"0" + pickles["ally"], "1" + pickles["allx"], "2" + pickles["graph"]}},
      {"npy",
       read_array,
       {"0" + square, "1" + square, "0" + make_npy<std::int64_t>("<i8", "2, 2", {7, 8, 8, 9}),
        "2" + make_npy<char32_t>("<U1", "2,", {U'a', U'é'}),
        "3edge_index=" + make_npy<std::int64_t>("<i8", "2, 3", {0, 1, 2, 1, 2, 0}) +
            "@@x=" + square + "@@y=" + make_npy<std::int32_t>("<i4", "3,", {0, 1, 1}) +
            "@@train_idx=" + make_npy<std::int32_t>("<i4", "2,", {0, 2}) + "@@edge_attr=" + square +
            "@@node_names=" + make_npy<char32_t>("<U1", "3,", {U'c', U'b', U'a'})}},
      {"safetensors",
       [](std::string_view bytes) { serialise_model(parse_model(bytes)); },
       {make_small_model()}},
      {"table",
       read_tables,
       {kTables, "1My best friends\n\n1 2\n2\t3\n@1 x\n2 y\n2 x\n",
        "1,0,1\n0,a,b\n@id,x,y\na,1,0\nb,1,1\n", "2# from\tto\n1\t2\n@id,split\n1,train\n2,test\n",
        "3u1|u2\nu2|u3\n@u1 0 1 x\nu2 1 1 y\n", kInteractionTables,
        "0src,src_type,dst,dst_type\n1,a,1,b\n@id,type,x\n1,a,$1.5\n",
        "0,p,q,r\np,0,1,0\nq,1,0,2\nr,0,2,0\n@x\np\n",
        "80 1 {'weight': 2, 'k': [1, 'a']}\n1 2 {}\n@1\n0\n1\n", "9a pp b c\nd\n",
        "01::2::5\n2::3::4\n", "0a,x,b\nb,y,c\nc,x,a\n"}},
      {"text",
       read_other_text,
       {
           "0" + market,
           "1%%MatrixMarket matrix array integer general\n2 2\n1\n0\n3\n4\n",
           "2" + market,
           gml,
           "41 2 3\n2 3\n4\n",
           "51 2\n3 2\n",
           R"(6{"a": [1, 5], "b": [], "c": [2]})",
           R"(3graph [ multigraph 1 node [ id 1 x 1 x 2 t "_networkx_list_start" t "a,b" ] node [ id 2 ] edge [ source 1 target 2 key 0 directed 1 ] ])",
#ifdef HOPGRAD_GRAPHML
           R"(7<graphml><key id="w" for="all" attr.name="weight"><default>1</default></key><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b" directed="false"><data key="w">2</data></edge></graph></graphml>)",
#endif
       }}};
}

}  // namespace hopgrad::test
