// Checkpoints of long jobs, as safetensors files.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/tensor.hpp"

namespace hopgrad {

class Optimiser;
struct ParameterGroup;

using NamedTensors = std::map<std::string, Tensor>;

// What one stage of a job needs to resume with bitwise identical results. Names have no "/".
struct SavedState {
  NamedTensors tensors;                               // float32
  std::map<std::string, std::vector<double>> values;  // finite; a scalar is a list of one

  double get_scalar(const std::string& name) const { return values.at(name).at(0); }

  // Copies each of `tensors` into the destination of the same name. Throws if one is missing.
  void restore_tensors(const NamedTensors& destinations) const;
};

// "parameter.NAME" and "optimiser.NAME.INDEX" for each parameter. `optimiser` was made of `groups`.
NamedTensors collect_training_tensors(const std::vector<ParameterGroup>& groups,
                                      const Optimiser& optimiser);

// A file with the state of each stage of a job, under the stage's key. The default writes nothing.
class Checkpoint {
 public:
  Checkpoint() = default;

  // `job` identifies the data and the settings. With `resume`, an existing file is read, and
  // rejected if it is another job's. `interval_seconds` is the minimum time between writes.
  Checkpoint(std::filesystem::path path, const std::string& job, bool resume,
             double interval_seconds);

  // Returns a view of the same file whose key is this key plus "/" plus `name`.
  Checkpoint operator/(const std::string& name) const;

  // Moves out the state that the file had under this key. Its tensors are on the CPU.
  std::optional<SavedState> load_state() const;

  bool should_save() const;

  // Writes the file, with `state` and the states of all completed stages.
  void save_state(const SavedState& state) const;

  // Keeps `state` for later writes. Its tensors must not change any more.
  void mark_complete(SavedState state) const;

  // Call this once the job's results are saved.
  void remove_file() const;

 private:
  struct File;

  std::shared_ptr<File> file_;
  std::string key_;
};

// Reads only the start of the header.
bool is_checkpoint_file(const std::filesystem::path& path);

}  // namespace hopgrad
