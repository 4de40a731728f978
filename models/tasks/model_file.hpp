// A trained model as a safetensors file. docs/models.md describes its metadata.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "models/inference/trained_model.hpp"

namespace hopgrad {

std::string serialise_model(const TrainedModel& model);

// Rejects a file that is corrupt, or of a newer format.
TrainedModel parse_model(std::string_view bytes);

TrainedModel load_model(const std::filesystem::path& path);

std::string serialise_dlegr(const DlegrNetwork& network);
DlegrNetwork load_dlegr(const std::filesystem::path& path);
bool is_dlegr_file(const std::filesystem::path& path);

// A directory of `train --out` stands for the model in it.
std::filesystem::path model_path(const std::filesystem::path& file_or_directory);

}  // namespace hopgrad
