#include "tools/cli/command.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <memory>
#include <optional>

#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "datasets/load.hpp"
#include "datasets/text/text.hpp"
#include "kernels/cpu/cpu.hpp"
#include "kernels/error.hpp"
#include "tools/cli/output/progress.hpp"

namespace hopgrad::cli {
namespace {

template <class T>
std::optional<T> parse_number(const std::string& text) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

int print_error(int status, const std::string& message) {
  std::fprintf(stderr, "hopgrad: %s\n", message.c_str());
  return status;
}

}  // namespace

int parse_and_run(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::RuntimeError& reported) {
    return reported.get_exit_code();
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    return print_error(kExitUsageError,
                       fmt::format("{}. See `{} {}--help`.", error.what(), app.get_name(),
                                   chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  return 0;
}

int run_guarded(int (*run)(int, char**), int argc, char** argv) {
  reserve_standard_descriptors();
  exit_on_interrupt();
  try {
    return run(argc, argv);
  } catch (const UsageError& error) {
    return print_error(kExitUsageError, render_options(error.what(), format_flag));
  } catch (const std::bad_alloc&) {
    return print_error(kExitFailure, "out of memory; lower --width, --heads or --hops");
  } catch (const std::exception& error) {
    return print_error(kExitFailure, render_options(error.what(), format_flag));
  }
}

CLI::Validator make_integer_validator(std::int64_t minimum, std::int64_t maximum) {
  const auto check = [=](std::string& text) -> std::string {
    const auto value = parse_number<std::int64_t>(text);
    if (!value || *value < minimum || *value > maximum) {
      return fmt::format("must be an integer in [{}, {}], got {:?}", minimum, maximum, text);
    }
    text = std::to_string(*value);  // CLI11 would read 010 as octal
    return {};
  };
  return {check, ""};
}

CLI::Validator make_real_validator(double minimum, double maximum) {
  const auto check = [=](const std::string& text) -> std::string {
    const auto value = parse_number<double>(text);
    if (value && *value >= minimum && *value < maximum) return {};
    return fmt::format("must be a number in [{}, {}), got {:?}", minimum, maximum, text);
  };
  return {check, ""};
}

CLI::Option* add_path_option(CLI::App& command, const std::string& flag,
                             std::filesystem::path& path, const std::string& help) {
  const auto check = [](const std::string& text) {
    return text.empty() ? "the path is empty" : "";
  };
  return command.add_option(flag, path, help)->check(CLI::Validator(check, ""))->type_name("FILE");
}

CLI::Option* add_output_option(CLI::App& command, const std::string& flag,
                               std::filesystem::path& path,
                               const std::vector<std::string>& extensions,
                               const std::string& help) {
  constexpr auto kKnownExtensions = std::to_array<std::string_view>(
      {".csv", ".tsv",     ".json",    ".jsonl", ".npy",  ".npz", ".emb", ".safetensors", ".html",
       ".dot", ".parquet", ".feather", ".xls",   ".xlsx", ".pkl", ".pt",  ".mat",         ".h5",
       ".xml", ".gz",      ".zip",     ".bz2",   ".xz",   ".zst", ".pdf", ".png",         ".svg"});
  const auto check = [=](std::string& text) -> std::string {
    if (text == "-") text = "/dev/stdout";
    const std::string extension = to_lower_case(std::filesystem::path(text).extension().string());
    if (std::ranges::contains(extensions, extension) ||
        !std::ranges::contains(kKnownExtensions, extension)) {
      return {};
    }
    return fmt::format("cannot write the format {}; expected {}", extension,
                       fmt::join(extensions, " or "));
  };
  return add_path_option(command, flag, path, help)->transform(CLI::Validator(check, ""));
}

CLI::Option* add_directory_option(CLI::App& command, const std::string& flag,
                                  std::filesystem::path& path, const std::string& help) {
  const auto check = [](const std::string& text) {
    return text == "-" ? "expected a directory, but - is standard output" : "";
  };
  return add_path_option(command, flag, path, help)
      ->check(CLI::Validator(check, ""))
      ->type_name("DIR");
}

bool is_standard_output(const std::filesystem::path& path) {
  struct stat file{}, output{};
  return is_stream(path) && stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         file.st_dev == output.st_dev && file.st_ino == output.st_ino;
}

CLI::Option* add_choice(CLI::App& command, const std::string& flag,
                        std::span<const std::string_view> names,
                        const std::function<void(int)>& store, const std::string& help) {
  const std::vector<std::string> choices(names.begin(), names.end());
  const auto store_index = [store, choices](const std::string& name) {
    store(int(std::ranges::find(choices, name) - choices.begin()));
  };
  return command.add_option_function<std::string>(flag, store_index, help)
      ->check(CLI::IsMember(choices))
      ->type_name("");
}

Json read_json_file(const std::filesystem::path& path) {
  std::error_code ignored_error;
  return is_regular_file(path, ignored_error) ? Json::parse(std::ifstream(path), nullptr, false)
                                              : Json();
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& summary,
                      const std::string& examples,
                      std::function<CommandResult(const CommonFlags&)> run) {
  constexpr std::array<std::string_view, 2> kDevices = {"cpu", "cuda"};
  constexpr int kMaxThreads = 1024;
  CLI::App& command = *app.add_subcommand(name, summary)->footer("Examples:\n" + examples);
  const auto flags = std::make_shared<CommonFlags>();
  command.set_version_flag("--version", app.version(), "Print the version and exit");
  command.add_option("--seed", flags->seed, "Seed of all randomness (default 0)")
      ->transform(make_integer_validator(0, INT64_MAX))
      ->type_name("N");
  command
      .add_option_function<int>("--threads", cpu::set_threads,
                                "CPU threads (default: one for each core, within any CPU quota)")
      ->transform(make_integer_validator(1, kMaxThreads))
      ->type_name("N");
  command
      .add_option_function<std::uint64_t>(
          "--memory", [](std::uint64_t bytes) { limit_memory(double(bytes)); },
          "The memory limit, such as 4GB (default: the available memory)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  add_choice<Device>(command, "--device", flags->device, kDevices,
                     "Where to compute (default cpu)");
  command.add_flag("--quiet", flags->quiet, "Show warnings, but no progress");
  command.add_flag("--json", flags->json, "Print the result as one JSON object");

  command.callback([flags, run = std::move(run)] {
    kernels::get_backend(flags->device);  // fails before any work if the device cannot be used
    CommandResult report = run(*flags);
    report.json["warnings"] = get_warnings();
    const std::string text = flags->json ? serialise_json(report.json) : report.text;
    std::fwrite(text.data(), 1, text.size(), report.uses_standard_output ? stderr : stdout);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw Error("cannot write to standard output");
    }
    if (report.status != 0) throw CLI::RuntimeError(report.status);
  });
  return command;
}

}  // namespace hopgrad::cli
