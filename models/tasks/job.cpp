#include "models/tasks/job.hpp"

#include <fmt/core.h>

#include "datasets/io/files.hpp"
#include "models/inference/trained_model.hpp"

namespace hopgrad {

Checkpoint open_checkpoint(const JobRequest& request, const Dataset& data,
                           const std::string& settings, const DiagnosticCallback& on_diagnostic) {
  const auto& [path, resume, restart, interval_seconds] = request.checkpoint;
  if (path.empty()) return {};
  const bool is_present = exists(symlink_status(path));
  if (is_present && !is_checkpoint_file(path)) {
    throw Error(
        fmt::format("{} is not a checkpoint that hopgrad wrote; move it, or choose another path",
                    quote_path(path)));
  }
  if (is_present && !resume && !restart) {
    throw Error(
        fmt::format("{} is the checkpoint of an unfinished run; continue that with `resume=true`, "
                    "or discard it with `restart=true`",
                    quote_path(path)));
  }
  AtomicFileWriter::check(path);
  if (resume && on_diagnostic) {
    on_diagnostic({Severity::information,
                   is_present ? "Resuming from " + quote_path(path)
                              : fmt::format("There is no {}, so starting from the beginning",
                                            quote_path(path))});
  }
  const std::string job =
      fmt::format("{} {} {} {} {} {}", HOPGRAD_VERSION, compute_fingerprint(data),
                  compute_node_fingerprint(data), request.seed, request.keeps_history, settings);
  Checkpoint checkpoint(path, job, resume && !restart, interval_seconds);
  if (restart) checkpoint.remove_file();
  return checkpoint;
}

}  // namespace hopgrad
