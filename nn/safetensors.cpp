#include "nn/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

namespace hopgrad {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit
constexpr const char* kMetadata = "__metadata__";

// Removes the header from `bytes`, which leaves the tensor data.
Json consume_header(std::string_view& bytes) {
  std::uint64_t length = 0;
  if (bytes.size() <= sizeof length || bytes[sizeof length] != '{') {
    throw Error("not a safetensors file: expected a header length and a JSON object");
  }
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  if (const auto limit = std::min(kMaxHeaderBytes, bytes.size()); length > limit) {
    throw Error(fmt::format("truncated or corrupt: header length {} exceeds {}", length, limit));
  }
  Json header = Json::parse(bytes.substr(0, length), nullptr, false);
  if (!header.is_object()) throw Error("corrupt header: expected a JSON object");
  bytes.remove_prefix(length);
  return header;
}

std::map<std::string, std::string> parse_metadata(const Json& header) {
  std::map<std::string, std::string> metadata;
  if (!header.contains(kMetadata)) return metadata;
  for (const auto& item : header[kMetadata].items()) {
    if (!item.value().is_string()) throw Error("corrupt header: metadata must be strings");
    metadata[item.key()] = item.value();
  }
  return metadata;
}

std::vector<Size> parse_sizes(const Json& entry, const char* key) {
  const auto is_size = [](const Json& n) {
    return n.is_number_unsigned() && n.get<std::uint64_t>() < 1ULL << 40U;
  };
  if (!entry.contains(key) || !entry[key].is_array() ||
      !std::all_of(entry[key].begin(), entry[key].end(), is_size)) {
    throw Error(fmt::format("corrupt header: {} must be an array of sizes", key));
  }
  return entry[key];
}

}  // namespace

std::string to_safetensors(const TensorFile& file) {
  Json header = {{kMetadata, file.metadata}};
  std::string data;
  for (const auto& [name, tensor] : file.tensors) {
    const std::vector<float> values = tensor.to_vector<float>();
    std::vector<Size> shape(tensor.shape().rank());
    for (int axis = 0; axis < std::ssize(shape); ++axis) shape[axis] = tensor.shape()[axis];
    const std::size_t start = data.size();
    data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {start, data.size()}}};
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // aligns the tensor data
  const std::uint64_t length = text.size();
  if (length > kMaxHeaderBytes) {
    throw Error(fmt::format("names and categories must fit in 100 MB, got {} bytes", length));
  }
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text + data;
}

std::map<std::string, std::string> read_safetensors_metadata(std::string_view bytes) {
  return parse_metadata(consume_header(bytes));
}

TensorFile from_safetensors(std::string_view bytes) {
  const Json header = consume_header(bytes);
  TensorFile file{parse_metadata(header), {}};
  Size remaining_bytes = std::ssize(bytes);
  for (const auto& item : header.items()) {
    if (item.key() == kMetadata) continue;
    const std::vector<Size> shape = parse_sizes(item.value(), "shape");
    const std::vector<Size> offsets = parse_sizes(item.value(), "data_offsets");
    double byte_count = sizeof(float);
    for (const Size length : shape) byte_count *= double(length);
    if (!item.value().contains("dtype") || item.value()["dtype"] != "F32" ||
        shape.size() > Shape::kMaxRank || offsets.size() != 2 || byte_count == 0 ||
        double(offsets[1] - offsets[0]) != byte_count) {
      throw Error(fmt::format("tensor {:?} must be F32 and match its data_offsets", item.key()));
    }
    remaining_bytes -= Size(byte_count);
    if (offsets[1] > std::ssize(bytes) || remaining_bytes < 0) {
      throw Error(fmt::format("the file is truncated in tensor {:?}", item.key()));
    }
    const Tensor tensor = Tensor::empty(shape.empty()       ? Shape{}
                                        : shape.size() == 1 ? Shape{shape[0]}
                                        : shape.size() == 2 ? Shape{shape[0], shape[1]}
                                                            : Shape{shape[0], shape[1], shape[2]});
    std::memcpy(tensor.data<float>(), bytes.data() + offsets[0], std::size_t(byte_count));
    file.tensors[item.key()] = tensor;
  }
  if (remaining_bytes == 0) return file;
  throw Error(fmt::format("corrupt: {} bytes belong to no tensor", remaining_bytes));
}

}  // namespace hopgrad
