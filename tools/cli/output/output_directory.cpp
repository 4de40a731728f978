#include "tools/cli/output/output_directory.hpp"

#include <fmt/format.h>

#include <deque>

#include "models/inference/prediction_table.hpp"
#include "models/tasks/model_file.hpp"
#include "tools/cli/options/data_flags.hpp"
#include "tools/cli/output/manifest.hpp"
#include "tools/cli/output/progress.hpp"

namespace hopgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPredictionsName = "predictions.csv";
constexpr const char* kModelName = "model.safetensors";
constexpr const char* kMetricsName = "metrics.json";
constexpr const char* kSettingsName = "settings.json";
constexpr const char* kSplitName = "split.csv";
constexpr const char* kReportName = "report.html";
constexpr const char* kInterruptedName = "interrupted";
constexpr std::array kOutputNames = {kPredictionsName, kModelName, kMetricsName,
                                     kSettingsName,    kSplitName, kReportName};

// A link to a device, or to nothing, holds no data.
bool is_foreign_file(const fs::path& directory, const std::string& name, const Manifest& manifest) {
  return is_regular_file(directory / name) && !manifest.owns_file(name);
}

bool has_interrupted_run(const fs::path& directory) {
  const Json metrics = read_json_file(directory / kMetricsName);
  return metrics.contains("interrupted") && metrics["interrupted"] == true;
}

}  // namespace

OutputDirectory::OutputDirectory(fs::path path, const Dataset& data, const fs::path& config_path,
                                 bool with_report)
    : path_(std::move(path)), data_(data), is_new_(create_output_directory(path_)) {
  const Manifest manifest(path_);
  std::error_code ignored_error;
  const auto is_the_split = [&](const SourceFile& file) {
    return equivalent(file.path, path_ / kSplitName, ignored_error);
  };
  if (std::ranges::any_of(data.files, is_the_split)) input_names_.emplace_back(kSplitName);
  if (equivalent(config_path, get_settings_path(), ignored_error) &&
      !manifest.owns_file(kSettingsName)) {
    input_names_.emplace_back(kSettingsName);
  }
  for (const std::string name : kOutputNames) {
    if (std::ranges::contains(input_names_, name) || (name == kReportName && !with_report)) {
      continue;
    }
    check_output_is_not_input(path_ / name, data);
    AtomicFileWriter::check(path_ / name);
    if (!is_foreign_file(path_, name, manifest)) continue;
    throw Error(
        fmt::format("{} was not written by hopgrad, or has been changed since; move it, or choose "
                    "another --out",
                    quote_path(path_ / name)));
  }
}

OutputDirectory::~OutputDirectory() {
  std::error_code has_files;
  if (is_new_) remove(path_, has_files);
}

void OutputDirectory::protect_finished_model() {
  if (!exists(path_ / kModelName) || has_interrupted_run(path_)) return;
  path_ /= kInterruptedName;
  is_new_ = create_output_directory(path_);
  input_names_.clear();
}

void OutputDirectory::write_results(const TrainedModel& model, const Predictions& predictions,
                                    const Json& metrics) {
  write_files({{kPredictionsName,
                [&](AtomicFileWriter& file) {
                  write_predictions_csv(file, data_, model.classes, predictions);
                }},
               {kModelName, [&](AtomicFileWriter& file) { file.write(serialise_model(model)); }},
               {kMetricsName, [&](AtomicFileWriter& file) { file.write(serialise_json(metrics)); }},
               {kSettingsName,
                [&](AtomicFileWriter& file) { file.write(serialise_json(metrics["settings"])); }},
               {kSplitName, [&](AtomicFileWriter& file) { write_split_csv(file, data_); }}});
  Manifest(path_).remove_file(kReportName);  // it describes the previous model
  if (metrics["interrupted"] == false) remove_interrupted_results();
}

void OutputDirectory::write_report(const std::string& html) {
  write_files({{kReportName, [&](AtomicFileWriter& file) { file.write(html); }}});
}

void OutputDirectory::write_files(const std::vector<std::pair<std::string, Writer>>& writers) {
  Manifest manifest(path_);
  std::deque<AtomicFileWriter> files;
  std::vector<std::string> names;
  for (const auto& [name, write_content] : writers) {
    if (std::ranges::contains(input_names_, name)) continue;
    fs::path path = path_ / name;
    if (is_foreign_file(path_, name, manifest)) {
      path = find_unused_path(path);
      log_warning(fmt::format("{} was changed during training, so it is kept and the new one is {}",
                              quote_path(path_ / name), quote_path(path)));
    }
    AtomicFileWriter& file = files.emplace_back(path);
    write_content(file);
    file.flush();
    manifest.add_file(names.emplace_back(path.filename()), file.get_temporary_path());
  }
  manifest.save_manifest();
  for (AtomicFileWriter& file : files) file.commit();
  written_names_.append_range(names);
}

// A finished run supersedes them.
void OutputDirectory::remove_interrupted_results() const {
  const fs::path directory = path_ / kInterruptedName;
  if (!has_interrupted_run(directory)) return;
  const Manifest manifest(directory);
  for (const char* name : kOutputNames) manifest.remove_file(name);
  manifest.remove_manifest();
  std::error_code has_files;
  remove(directory, has_files);
}

std::string OutputDirectory::describe_written_files() const {
  return fmt::format("Wrote {} to {}\n", fmt::join(written_names_, ", "), quote_path(path_));
}

}  // namespace hopgrad::cli
