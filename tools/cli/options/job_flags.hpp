// The flags that fill in a job's request. The request must outlive the parsing.
#pragma once

#include "models/config/selection.hpp"
#include "models/tasks/embed_nodes.hpp"
#include "tools/cli/command.hpp"

namespace hopgrad::cli {

// --preset, --config, and a flag for each of `specs`. `config_path` gets the file's path.
void add_training_flags(CLI::App& command, std::span<const OptionSpec> specs,
                        HyperparameterSelection& selection, std::filesystem::path& config_path);

void add_embedding_flags(CLI::App& command, EmbeddingRequest& request);

// The command must have --out already.
void add_checkpoint_flags(CLI::App& command, CheckpointRequest& request);

// With the common flags. An empty `checkpoint_path` keeps no checkpoint.
JobRequest complete_request(JobRequest request, const CommonFlags& common,
                            const std::filesystem::path& checkpoint_path, bool keeps_history);

// FILE.checkpoint for an output file, and empty for a stream or no file.
std::filesystem::path get_checkpoint_path(const std::filesystem::path& output_file);

}  // namespace hopgrad::cli
