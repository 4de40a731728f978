// A tensor is named "KEY/NAME". The metadata has "format", "job", "values" (as JSON, by key and
// name) and "checksum", a CRC-32 of the values and of the tensors' names and elements.
#include "models/training/checkpoint.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "datasets/io/files.hpp"
#include "nn/optimisers.hpp"
#include "nn/safetensors.hpp"

namespace hopgrad {
namespace {

using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;
using States = std::map<std::string, SavedState>;

constexpr std::string_view kHeaderPrefix = R"({"__metadata__":{"format":"hopgrad-checkpoint",)";

std::string_view get_bytes(const Tensor& on_host) {
  return {reinterpret_cast<const char*>(on_host.data<float>()), on_host.size() * sizeof(float)};
}

std::string compute_state_checksum(const std::string& values, const NamedTensors& tensors) {
  uLong checksum = 0;
  const auto add_bytes = [&](std::string_view bytes) {
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  add_bytes(values);
  for (const auto& [name, tensor] : tensors) {
    add_bytes(name);
    add_bytes(get_bytes(tensor.convert_to({})));
  }
  return fmt::format("{:08x}", checksum);
}

States read_states(const std::filesystem::path& path, const std::string& job) {
  const std::string bytes = read_file(path, UINTMAX_MAX);
  TensorFile file;
  States states;
  try {
    file = from_safetensors(bytes);
    if (file.metadata["checksum"] !=
        compute_state_checksum(file.metadata["values"], file.tensors)) {
      throw Error("its checksum does not match");
    }
    for (const auto& [key, values] : Json::parse(file.metadata["values"]).get<Json::object_t>()) {
      values.get_to(states[key].values);
    }
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(fmt::format("it is corrupt ({}); discard it with `restart=true`", error.what()));
  }
  if (file.metadata["job"] != job) {
    throw Error("it is from other data or settings; give those, or discard it with `restart=true`");
  }
  for (const auto& [name, tensor] : file.tensors) {
    states[name.substr(0, name.rfind('/'))].tensors[name.substr(name.rfind('/') + 1)] = tensor;
  }
  return states;
}

// A state can take most of the memory, so unlike to_safetensors(), this streams its tensors.
void write_states(const std::filesystem::path& path, const std::string& job, const States& states) {
  Json values = Json::object();
  NamedTensors tensors;
  for (const auto& [key, state] : states) {
    values[key] = state.values;
    for (const auto& [name, tensor] : state.tensors) {
      tensors[fmt::format("{}/{}", key, name)] = tensor;
    }
  }
  nlohmann::ordered_json header;
  header["__metadata__"] = {{"format", "hopgrad-checkpoint"},
                            {"job", job},
                            {"values", values.dump()},
                            {"checksum", compute_state_checksum(values.dump(), tensors)}};
  std::size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    std::vector<Size> shape(tensor.shape().rank());
    for (int axis = 0; axis < std::ssize(shape); ++axis) shape[axis] = tensor.shape()[axis];
    const std::size_t end = offset + tensor.size() * sizeof(float);
    header[name] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  const std::string text = header.dump();
  const std::uint64_t length = (text.size() + 7) / 8 * 8;  // aligns the tensors
  AtomicFileWriter file(path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(text + std::string(length - text.size(), ' '));
  for (const auto& [name, tensor] : tensors) file.write(get_bytes(tensor.convert_to({})));
  file.commit();
}

}  // namespace

void SavedState::restore_tensors(const NamedTensors& destinations) const {
  for (const auto& [name, destination] : destinations) {
    if (!tensors.contains(name)) {
      throw Error(fmt::format("the checkpoint has no tensor {:?}", name));
    }
    destination.copy_from(tensors.at(name).convert_to(destination.type()));
  }
}

NamedTensors collect_training_tensors(const std::vector<ParameterGroup>& groups,
                                      const Optimiser& optimiser) {
  std::vector<Variable> parameters;
  for (const ParameterGroup& group : groups) parameters.append_range(group.parameters);
  const std::vector<Tensor> state = optimiser.state();  // equally many for each parameter
  NamedTensors tensors;
  for (std::size_t i = 0; i < state.size(); ++i) {
    const std::size_t slot_count = state.size() / parameters.size();
    tensors[fmt::format("optimiser.{}.{}", parameters[i / slot_count].name(), i % slot_count)] =
        state[i];
  }
  for (const Variable& parameter : parameters) {
    tensors[fmt::format("parameter.{}", parameter.name())] = parameter.value();
  }
  return tensors;
}

struct Checkpoint::File {
  std::filesystem::path path;
  std::string job;
  std::chrono::duration<double> interval;
  States states = {};
  Clock::time_point next_save_time =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(interval);
};

Checkpoint::Checkpoint(std::filesystem::path path, const std::string& job, bool resume,
                       double interval_seconds)
    : file_(std::make_shared<File>(
          File{std::move(path), job, std::chrono::duration<double>(interval_seconds)})) {
  if (!resume || !exists(file_->path)) return;
  file_->states = wrap_errors_with_path(file_->path, [&] { return read_states(file_->path, job); });
}

Checkpoint Checkpoint::operator/(const std::string& name) const {
  Checkpoint inner = *this;
  (inner.key_ += '/') += name;
  return inner;
}

std::optional<SavedState> Checkpoint::load_state() const {
  if (!file_ || !file_->states.contains(key_)) return {};
  return std::move(file_->states.extract(key_).mapped());
}

bool Checkpoint::should_save() const { return file_ && Clock::now() >= file_->next_save_time; }

void Checkpoint::save_state(const SavedState& state) const {
  if (!file_) return;
  const Clock::time_point start = Clock::now();
  States states = file_->states;
  states[key_] = state;
  write_states(file_->path, file_->job, states);
  // A slow disk gets fewer checkpoints, so that they take about a tenth of the time at most.
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  const auto wait =
      file_->interval.count() > 0 ? std::max(file_->interval, 10 * elapsed) : file_->interval;
  file_->next_save_time = Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

void Checkpoint::mark_complete(SavedState state) const {
  if (file_) file_->states[key_] = std::move(state);
}

void Checkpoint::remove_file() const {
  if (file_ && is_checkpoint_file(file_->path)) std::filesystem::remove(file_->path);
}

bool is_checkpoint_file(const std::filesystem::path& path) {
  std::error_code ignored_error;
  if (!is_regular_file(path, ignored_error)) return false;
  std::string start(sizeof(std::uint64_t) + kHeaderPrefix.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.ends_with(kHeaderPrefix);
}

}  // namespace hopgrad
