// The messages that a job reports beside its result.
//
// A message, also that of an Error, names an option in backticks: `batch_size`, or with a value,
// `batch_size=512`, `header=false`, `unknown=''`. Each front end renders that in its own syntax.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hopgrad {

// `value` is empty if the message gives none.
using OptionFormatter = std::string (*)(std::string_view name, std::string_view value);

// Double-quoted strings, and backticked phrases such as `hopgrad train`, are copied unchanged.
std::string render_options(std::string_view message, OptionFormatter format_option);

enum class Severity {
  information,  // what was done
  warning,      // the result may not be what the user intends
};

struct Diagnostic {
  Severity severity;
  std::string message;
};

using DiagnosticCallback = std::function<void(const Diagnostic&)>;

struct Diagnostics {
  std::vector<Diagnostic> entries;

  void add_information(std::string message) {
    entries.push_back({Severity::information, std::move(message)});
  }
  void add_warning(std::string message) {
    entries.push_back({Severity::warning, std::move(message)});
  }

  // A front end calls this before it writes the messages into text, JSON or HTML.
  void render_messages(OptionFormatter format_option) {
    for (Diagnostic& entry : entries) entry.message = render_options(entry.message, format_option);
  }

  std::vector<std::string> get_messages() const {
    std::vector<std::string> messages;
    messages.reserve(entries.size());
    for (const Diagnostic& entry : entries) messages.push_back(entry.message);
    return messages;
  }
};

}  // namespace hopgrad
