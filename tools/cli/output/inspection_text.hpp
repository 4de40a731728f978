// What `inspect` has found, for people, as JSON and as arrays.
#pragma once

#include <filesystem>

#include "models/inspection/explain.hpp"
#include "tools/cli/command.hpp"

namespace hopgrad::cli {

CommandResult format_inspection(const Trace& trace);

CommandResult format_inspection(const Explanation& explanation, Index node,
                                const TrainedModel& model, const Dataset& data);

// Files are numbered like the table's rows. Returns how many it wrote.
Size dump_trace(const Trace& trace, const std::filesystem::path& directory);

}  // namespace hopgrad::cli
