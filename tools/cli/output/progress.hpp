// The terminal: progress on standard error, safe text, and Ctrl-C.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/diagnostics.hpp"

namespace hopgrad::cli {

// A bar with the time left on a terminal; elsewhere a plain line now and then.
class Progress {
 public:
  explicit Progress(bool quiet);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void log_message(std::string_view line);

  // A warning is shown even if this is quiet.
  void log_diagnostic(const Diagnostic& diagnostic);

  // `fraction_done` is between 0 and 1. `status` is called only when something is drawn.
  void update(double fraction_done, const std::function<std::string()>& status);

  // The same as a callback. This object must outlive it.
  std::function<void(double, std::string_view)> make_stage_callback() {
    return [this](double fraction_done, std::string_view stage) {
      update(fraction_done, [&] { return std::string(stage); });
    };
  }

  DiagnosticCallback make_diagnostic_callback() {
    return std::bind_front(&Progress::log_diagnostic, this);
  }

  // Starts the clock again, for a new stage.
  void restart();

 private:
  using Clock = std::chrono::steady_clock;
  void erase_bar();

  bool quiet_;
  bool terminal_;
  bool bar_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
};

// Prints "warning: MESSAGE" to standard error, once, and keeps the message for the command's JSON.
void log_warning(std::string message);
const std::vector<std::string>& get_warnings();

// Without this, a file opened later would get a closed stream's descriptor, and so its output.
void reserve_standard_descriptors();

bool is_output_a_terminal();

// The text with its control characters written as escapes.
std::string escape_control_characters(std::string_view text);

// From now on Ctrl-C ends the program at once with status 130, leaving the terminal tidy. Files
// are only ever replaced atomically, so none is left half written.
void exit_on_interrupt();

// From now on the first Ctrl-C only sets is_interrupted(), so that the work so far can be saved.
void defer_interrupt();
bool is_interrupted();
constexpr int kExitInterrupted = 130;

}  // namespace hopgrad::cli
