// The directory that `train --out` fills. It replaces only files that an earlier run wrote.
#pragma once

#include <filesystem>

#include "datasets/io/files.hpp"
#include "models/inference/trained_model.hpp"
#include "tools/cli/command.hpp"

namespace hopgrad::cli {

class OutputDirectory {
 public:
  // Creates the directory. Throws now if a file could not be written later, or is the user's own.
  // A split.csv or settings.json that this run reads, the latter as `config_path`, may stay as it
  // is.
  OutputDirectory(std::filesystem::path path, const Dataset& data,
                  const std::filesystem::path& config_path, bool with_report);
  ~OutputDirectory();
  OutputDirectory(const OutputDirectory&) = delete;
  OutputDirectory& operator=(const OutputDirectory&) = delete;

  // The results of an interrupted run go to a subdirectory, if a finished model is here.
  void protect_finished_model();

  // No earlier file is replaced until all of these are on the disk.
  void write_results(const TrainedModel& model, const Predictions& predictions,
                     const Json& metrics);
  void write_report(const std::string& html);

  std::filesystem::path get_settings_path() const { return path_ / "settings.json"; }
  std::string describe_written_files() const;

 private:
  using Writer = std::function<void(AtomicFileWriter&)>;
  void write_files(const std::vector<std::pair<std::string, Writer>>& writers);
  void remove_interrupted_results() const;

  std::filesystem::path path_;
  const Dataset& data_;
  bool is_new_;
  std::vector<std::string> input_names_, written_names_;
};

}  // namespace hopgrad::cli
