#include "tools/cli/output/progress.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "datasets/io/files.hpp"
#include "tools/cli/options/flag_syntax.hpp"

namespace hopgrad::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kEraseLine = "\r\033[K";

std::atomic<bool> interrupt_deferred, interrupt_pending;
std::vector<std::string> logged_warnings;

bool is_on_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && !(kind && std::string_view(kind) == "dumb");
}

std::size_t get_terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string format_time_left(double fraction_done, std::chrono::duration<double> elapsed) {
  if (fraction_done <= 0) return "";
  const auto seconds =
      static_cast<long>(std::min(elapsed.count() * (1 - fraction_done) / fraction_done, 1e6)) + 1;
  return fmt::format("{}:{:02} left", seconds / 60, seconds % 60);
}

// Progress is not worth failing for, so a closed standard error is ignored.
void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Progress::Progress(bool quiet) : quiet_(quiet), terminal_(is_on_terminal()) {}

Progress::~Progress() { erase_bar(); }

void Progress::log_message(std::string_view line) {
  if (quiet_) return;
  erase_bar();
  write_to_stderr(fmt::format("{}\n", line));
  last_shown_ = Clock::now();
}

void Progress::log_diagnostic(const Diagnostic& diagnostic) {
  if (diagnostic.severity == Severity::information) {
    return log_message(render_options(diagnostic.message, format_flag));
  }
  erase_bar();
  log_warning(diagnostic.message);
}

void Progress::update(double fraction_done, const std::function<std::string()>& status) {
  const Clock::time_point now = Clock::now();
  if (quiet_ || now - last_shown_ < (terminal_ ? 80ms : 10s)) return;
  fraction_done = std::clamp(fraction_done, 0.0, 1.0);
  const std::string text = fmt::format("{:3.0f}%  {}  {}", 100 * fraction_done,
                                       format_time_left(fraction_done, now - start_), status());
  if (!terminal_) return log_message(text);

  constexpr int kBarWidth = 16;
  const std::string line = fmt::format(
      "[{:.<{}}] {}", std::string(std::size_t(fraction_done * kBarWidth), '#'), kBarWidth, text);
  write_to_stderr(fmt::format("{}{}", kEraseLine, line.substr(0, get_terminal_width() - 1)));
  bar_shown_ = true;
  last_shown_ = now;
}

void Progress::restart() { start_ = Clock::now(); }

void Progress::erase_bar() {
  if (bar_shown_) write_to_stderr(kEraseLine);
  bar_shown_ = false;
}

void log_warning(std::string message) {
  message = render_options(message, format_flag);
  if (std::ranges::contains(logged_warnings, message)) return;
  logged_warnings.push_back(message);
  write_to_stderr(fmt::format("warning: {}\n", message));
}

const std::vector<std::string>& get_warnings() { return logged_warnings; }

// Read-only, so that writing a result to a closed standard output still fails.
void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

bool is_output_a_terminal() {
  static const bool kIsTerminal = isatty(STDOUT_FILENO) != 0;
  return kIsTerminal;
}

std::string escape_control_characters(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

void exit_on_interrupt() {
  const auto handle = [](int signal) {
    if (signal == SIGINT && interrupt_deferred && !interrupt_pending.exchange(true)) return;
    AtomicFileWriter::discard_all();
    constexpr std::string_view kMessage = "\nhopgrad: interrupted\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    std::_Exit(128 + signal);
  };
  std::signal(SIGINT, handle);
  std::signal(SIGTERM, handle);
  std::signal(SIGXFSZ, SIG_IGN);  // the write then fails, as on a full disk
}

void defer_interrupt() { interrupt_deferred = true; }
bool is_interrupted() { return interrupt_pending; }

}  // namespace hopgrad::cli
