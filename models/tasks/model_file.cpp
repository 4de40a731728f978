#include "models/tasks/model_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "datasets/io/files.hpp"
#include "models/config/training_options.hpp"
#include "nn/safetensors.hpp"

namespace hopgrad {
namespace {

using Json = nlohmann::json;

// Raise it whenever an older version would misread a new file. A setting that a file lacks has the
// value of Hyperparameters{}, so those values must never change.
constexpr int kFormatVersion = 2;
constexpr const char* kClassifier = "hopgrad";
constexpr const char* kDlegr = "hopgrad-dlegr";
constexpr const char* kVectors = "vectors";

// Over the values and not the file's bytes, so that it survives another program's saving them.
std::string compute_checksum(const TensorFile& file) {
  uLong sum = 0;
  const auto add = [&](const void* bytes, std::size_t count) {
    sum = crc32_z(sum, static_cast<const Bytef*>(bytes), count);
  };
  for (const auto& [key, text] : file.metadata) {
    if (key == "checksum") continue;
    add(key.c_str(), key.size() + 1);
    add(text.c_str(), text.size() + 1);
  }
  for (const auto& [name, tensor] : file.tensors) {
    add(tensor.data<float>(), tensor.size() * sizeof(float));
  }
  return fmt::format("{:08x}", sum);
}

std::string serialise_with_checksum(TensorFile file, const char* format) {
  file.metadata["format"] = format;
  file.metadata["format_version"] = std::to_string(kFormatVersion);
  file.metadata["checksum"] = compute_checksum(file);
  return to_safetensors(file);
}

TensorFile parse_and_verify(std::string_view bytes, std::string_view format) {
  auto metadata = read_safetensors_metadata(bytes);
  if (metadata["format"] == kDlegr && format != kDlegr) {
    throw Error("it is a DLEGR network, which has no classes; give a model from `hopgrad train`");
  }
  if (metadata["format"] != format) throw Error("it is not a hopgrad model");
  const long version = std::strtol(metadata["format_version"].c_str(), nullptr, 10);
  if (version > kFormatVersion) {
    throw Error(
        fmt::format("it has format version {}, from a newer hopgrad than this one, which "
                    "reads up to {}; upgrade hopgrad",
                    version, kFormatVersion));
  }
  TensorFile file = from_safetensors(bytes);
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION  // a fuzzer would never get past this
  if (metadata["checksum"] != compute_checksum(file)) {
    throw Error("it is corrupt, since its checksum does not match; restore it or train again");
  }
#endif
  return file;
}

Json to_json_value(RobustScaler scale) { return {scale.centre, scale.spread}; }
RobustScaler parse_scaler(const Json& json) { return {json.at(0), json.at(1)}; }

Json to_json_value(const FeatureEncoding& encoding) {
  Json json = {{"columns", Json::array()},
               {"matrix_numbers", Json::array()},
               {"matrix_words", encoding.sparse_column_count}};
  for (const FeatureColumn& column : encoding.columns) {
    Json entry = {{"name", column.name}, {"kind", kColumnTypeNames[std::size_t(column.kind)]}};
    entry["known_fraction"] = column.known_fraction;
    if (column.is_categorical()) entry["categories"] = column.categories;
    if (column.kind == ColumnType::tags) entry["tag_separator"] = column.tag_separator;
    if (column.is_dense()) {
      entry.update(
          {{"scale", to_json_value(column.scale)}, {"marks_known", column.has_missing_indicator}});
    }
    json["columns"].push_back(std::move(entry));
  }
  for (const RobustScaler scale : encoding.matrix_numbers) {
    json["matrix_numbers"].push_back(to_json_value(scale));
  }
  return json;
}

FeatureEncoding parse_encoding(const Json& json) {
  FeatureEncoding encoding;
  for (const Json& entry : json.at("columns")) {
    const auto kind = std::ranges::find(kColumnTypeNames, entry.at("kind").get<std::string>());
    if (kind == kColumnTypeNames.end()) throw Error("a column is of an unknown kind");
    FeatureColumn& column = encoding.columns.emplace_back(
        FeatureColumn{entry.at("name"), ColumnType(kind - kColumnTypeNames.begin())});
    if (column.is_categorical()) entry.at("categories").get_to(column.categories);
    column.tag_separator = entry.value("tag_separator", ',');
    if (column.is_dense()) {
      column.scale = parse_scaler(entry.at("scale"));
      column.has_missing_indicator = entry.at("marks_known");
    }
    // Format 1 shows only whether a column of numbers had blanks.
    const bool was_complete = column.is_dense() && !column.has_missing_indicator;
    column.known_fraction = entry.value("known_fraction", was_complete                      ? 1
                                                          : column.kind == ColumnType::word ? 0
                                                                                            : 0.1);
  }
  for (const Json& scale : json.at("matrix_numbers")) {
    encoding.matrix_numbers.push_back(parse_scaler(scale));
  }
  const double words = json.at("matrix_words");
  if (!(words >= 0 && words <= (encoding.matrix_numbers.empty() ? kMaxFeatures : 0))) {
    throw Error(
        fmt::format("features.matrix_words must be in [0, {}], and 0 beside matrix_numbers, got {}",
                    kMaxFeatures, words));
  }
  encoding.sparse_column_count = Size(words);
  return encoding;
}

TrainedModel parse_model_tensors(TensorFile file) {
  const auto text = [&](const char* key) -> const std::string& { return file.metadata[key]; };
  const Json graph = Json::parse(text("graph"));
  const Json classes = Json::parse(text("classes"));
  TrainedModel model;
  model.hyperparameters = apply_json_settings({}, text("settings"));
  model.schema = {graph.at("source"),
                  graph.at("target"),
                  graph.at("weight"),
                  graph.at("id"),
                  graph.at("directed").get<bool>() ? Direction::directed : Direction::undirected,
                  graph.at("weighted"),
                  parse_encoding(Json::parse(text("features")))};
  Schema& schema = model.schema;
  schema.reader_version = graph.value("reader_version", 1);
  schema.edge_type = graph.value("edge_type", "");
  schema.time = graph.value("time", "");
  schema.namespaces = graph.value("namespaces", std::vector<std::string>());
  schema.gathers_both_ways = graph.value("gathers_both_ways", false);
  if (graph.contains("decimal_comma")) {
    schema.decimal_separator = graph["decimal_comma"].get<bool>() ? ',' : '.';
  }
  if (graph.contains("day_first")) schema.is_day_first = graph["day_first"].get<bool>();
  classes.get_to(model.classes);
  if (text("multi_label") == "true") {
    model.objective = &get_multi_label_objective(text("allows_no_label") == "true");
  }
  model.schema.classes = model.classes;
  model.schema.multi_label = model.objective->is_multi_label();
  if (file.metadata.contains("unknown_labels")) {
    Json::parse(text("unknown_labels")).get_to(model.schema.unknown_labels);
  }
  if (file.metadata.contains("logit_factor")) {
    model.logit_factor = Json::parse(text("logit_factor"));
  }
  if (const auto vectors = file.tensors.extract(kVectors)) {
    model.vectors = vectors.mapped();
    model.fingerprint = std::strtoull(text("fingerprint").c_str(), nullptr, 16);
  }
  model.weights = std::move(file.tensors);
  instantiate_network(model);
  return model;
}

}  // namespace

std::string serialise_model(const TrainedModel& model) {
  const Schema& schema = model.schema;
  Json graph = {{"source", schema.source},
                {"target", schema.target},
                {"weight", schema.weight},
                {"id", schema.id},
                {"directed", schema.direction == Direction::directed},
                {"weighted", schema.weighted},
                {"reader_version", schema.reader_version},
                {"edge_type", schema.edge_type},
                {"time", schema.time},
                {"namespaces", schema.namespaces},
                {"gathers_both_ways", schema.gathers_both_ways}};
  if (schema.decimal_separator) graph["decimal_comma"] = schema.decimal_separator == ',';
  if (schema.is_day_first) graph["day_first"] = *schema.is_day_first;
  TensorFile file{{{"settings", serialise_hyperparameters(model.hyperparameters)},
                   {"classes", Json(model.classes).dump()},
                   {"multi_label", Json(model.objective->is_multi_label()).dump()},
                   {"allows_no_label", Json(model.objective->allows_no_label()).dump()},
                   {"unknown_labels", Json(schema.unknown_labels).dump()},
                   {"logit_factor", Json(model.logit_factor).dump()},
                   {"features", to_json_value(schema.features).dump()},
                   {"graph", graph.dump()}},
                  model.weights};
  if (model.vectors.defined()) {
    file.tensors[kVectors] = model.vectors;
    file.metadata["fingerprint"] = fmt::format("{:016x}", model.fingerprint);
  }
  return serialise_with_checksum(std::move(file), kClassifier);
}

TrainedModel parse_model(std::string_view bytes) {
  try {
    return parse_model_tensors(parse_and_verify(bytes, kClassifier));
  } catch (const Json::exception&) {
    throw Error("its metadata is corrupt");
  }
}

TrainedModel load_model(const std::filesystem::path& path) {
  return wrap_errors_with_path(path, [&] { return parse_model(read_file(path, kMaxMatrixBytes)); });
}

std::string serialise_dlegr(const DlegrNetwork& network) {
  return serialise_with_checksum({{{"order", std::to_string(network.order)},
                                   {"reader_version", std::to_string(network.reader_version)},
                                   {"fingerprint", fmt::format("{:016x}", network.fingerprint)}},
                                  network.weights},
                                 kDlegr);
}

DlegrNetwork load_dlegr(const std::filesystem::path& path) {
  return wrap_errors_with_path(path, [&] {
    TensorFile file = parse_and_verify(read_file(path, kMaxMatrixBytes), kDlegr);
    const long order = std::strtol(file.metadata["order"].c_str(), nullptr, 10);
    if (order < 1 || order > 100) throw Error("its metadata is corrupt");
    return DlegrNetwork{std::move(file.tensors), int(order),
                        std::strtoull(file.metadata["fingerprint"].c_str(), nullptr, 16),
                        file.metadata["reader_version"] == "2" ? 2 : 1};
  });
}

bool is_dlegr_file(const std::filesystem::path& path) {
  return wrap_errors_with_path(path, [&] {
    return read_safetensors_metadata(read_file(path, kMaxMatrixBytes))["format"] == kDlegr;
  });
}

std::filesystem::path model_path(const std::filesystem::path& file_or_directory) {
  return is_directory(file_or_directory) ? file_or_directory / "model.safetensors"
                                         : file_or_directory;
}

}  // namespace hopgrad
