// What the commands share.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "tools/cli/options/flag_syntax.hpp"
#include "tools/report/results_json.hpp"

namespace hopgrad::cli {

using report::Json;
using report::serialise_json;

// The flags that every command takes.
struct CommonFlags {
  std::uint64_t seed = 0;
  Device device = Device::cpu;
  bool quiet = false;
  bool json = false;
};

// A command's result as JSON and as text. One of them goes to standard output.
struct CommandResult {
  Json json;
  std::string text;
  int status = 0;                     // to exit with
  bool uses_standard_output = false;  // for a file, so the report goes to standard error
};

// Null or discarded unless the path is a file of JSON.
Json read_json_file(const std::filesystem::path& path);

// Adds the common flags, and arranges for `run` to be called and its report printed.
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& summary,
                      const std::string& examples,
                      std::function<CommandResult(const CommonFlags&)> run);

constexpr int kExitFailure = 1;
constexpr int kExitUsageError = 2;

// Both return the exit status, and print what went wrong.
int parse_and_run(CLI::App& app, int argc, char** argv);
int run_guarded(int (*run)(int, char**), int argc, char** argv);

// Accept a value in [minimum, maximum] and in [minimum, maximum) respectively.
CLI::Validator make_integer_validator(std::int64_t minimum, std::int64_t maximum);
CLI::Validator make_real_validator(double minimum, double maximum);

// An empty path, as from an unset shell variable, is a usage error.
CLI::Option* add_path_option(CLI::App& command, const std::string& flag,
                             std::filesystem::path& path, const std::string& help);

// The same for an output file, where "-" is standard output. The extension of a well-known format
// other than `extensions` is a usage error too.
CLI::Option* add_output_option(CLI::App& command, const std::string& flag,
                               std::filesystem::path& path,
                               const std::vector<std::string>& extensions, const std::string& help);

CLI::Option* add_directory_option(CLI::App& command, const std::string& flag,
                                  std::filesystem::path& path, const std::string& help);
bool is_standard_output(const std::filesystem::path& path);

// A flag that takes one of `names`. `store` gets its index among them.
CLI::Option* add_choice(CLI::App& command, const std::string& flag,
                        std::span<const std::string_view> names,
                        const std::function<void(int)>& store, const std::string& help);

// The same for names that stand in the order of an enumeration.
template <class Enum, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target,
                        std::span<const std::string_view> names, const std::string& help) {
  return add_choice(
      command, flag, names, [&target](int position) { target = Enum(position); }, help);
}

// Flags that take a number within bounds, in a group of the help text.
struct FlagGroup {
  CLI::App& command;
  std::string name;

  template <class Target>
  CLI::Option* add_integer(const char* flag, Target& target, int minimum, int maximum,
                           const char* help) const {
    return command.add_option(flag, target, help)
        ->transform(make_integer_validator(minimum, maximum))
        ->type_name("N")
        ->group(name);
  }
  template <class Target>
  CLI::Option* add_real(const char* flag, Target& target, double minimum, double maximum,
                        const char* help) const {
    return command.add_option(flag, target, help)
        ->check(make_real_validator(minimum, maximum))
        ->type_name("X")
        ->group(name);
  }
};

void add_embed(CLI::App& app);
void add_evaluate(CLI::App& app);
void add_link(CLI::App& app);
void add_train(CLI::App& app);
void add_predict(CLI::App& app);
void add_inspect(CLI::App& app);
void add_info(CLI::App& app);
void add_datasets(CLI::App& app);
void add_gradcheck(CLI::App& app);

}  // namespace hopgrad::cli
