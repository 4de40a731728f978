// The safetensors format, for float32: the length of a JSON header, the header, and the data.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "engine/tensor.hpp"

namespace hopgrad {

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

std::string to_safetensors(const TensorFile& file);

// Allocates at most bytes.size() bytes for tensors.
TensorFile from_safetensors(std::string_view bytes);

// Reads only the metadata, without validating the tensors.
std::map<std::string, std::string> read_safetensors_metadata(std::string_view bytes);

}  // namespace hopgrad
