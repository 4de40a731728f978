#include "tools/cli/options/job_flags.hpp"

#include <fmt/core.h>

#include "datasets/io/files.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad::cli {
namespace {

CLI::Option* add_option_flag(CLI::App& command, const OptionSpec& spec, const std::string& help,
                             OptionValues& values) {
  const auto [kind, min, max, choices] = spec.type;
  const std::string flag = format_flag(spec.name);
  const auto store_value = [&values, name = spec.name](double value) { values[name] = {value}; };
  switch (kind) {
    case OptionType::Kind::choice:
      return add_choice(command, flag, choices, store_value, help);
    case OptionType::Kind::boolean:
      return command.add_flag_function(
          flag + ",!" + format_flag(spec.name, "false"),
          [store_value](std::int64_t count) { store_value(double(count > 0)); }, help);
    case OptionType::Kind::real:
      return command.add_option_function<double>(flag, store_value, help)
          ->check(make_real_validator(min, max))
          ->type_name("X");
    case OptionType::Kind::integer:
      return command.add_option_function<double>(flag, store_value, help)
          ->transform(make_integer_validator(Size(min), Size(max)))
          ->type_name("N");
    case OptionType::Kind::integer_list:
      return command
          .add_option_function<OptionValue>(
              flag, [&values, name = spec.name](const OptionValue& list) { values[name] = list; },
              help)
          ->transform(make_integer_validator(Size(min), Size(max)))
          ->type_name("N")
          ->delimiter(',')
          ->allow_extra_args(false);
  }
  std::unreachable();
}

// `defaults` is a JSON object with the options that have one fixed default.
void add_option_flags(CLI::App& command, std::span<const OptionSpec> specs, const Json& defaults,
                      const std::string& group, OptionValues& values) {
  for (const OptionSpec& spec : specs) {
    std::string help(spec.help);
    if (const auto value = defaults.find(std::string(spec.name)); value != defaults.end()) {
      std::string text = value->dump();
      std::erase_if(text, [](char c) { return std::string_view("\"[]").contains(c); });
      help += fmt::format(" (default {})", text);
    }
    add_option_flag(command, spec, help, values)->group(group);
  }
}

// What the file leaves out is its model's default.
Hyperparameters read_config(const std::filesystem::path& path) {
  return wrap_errors_with_path(path, [&] {
    const std::string json = read_text(path);
    return apply_json_settings(
        get_default_hyperparameters(apply_json_settings({}, json).model.model), json);
  });
}

}  // namespace

void add_training_flags(CLI::App& command, std::span<const OptionSpec> specs,
                        HyperparameterSelection& selection, std::filesystem::path& config_path) {
  const std::string group = "Model and training (the defaults are MAGCN's with many labels)";
  constexpr std::array<std::string_view, 1> kPresetNames = {"paper"};
  add_choice(
      command, "--preset", kPresetNames, [&](int /*index*/) { selection.paper = true; },
      "The published settings; other flags override them")
      ->group(group);
  add_path_option(command, "--config", config_path,
                  "Settings from --tune or --out; other flags override them")
      ->each([&](const std::string& path) { selection.saved = read_config(path); })
      ->excludes("--preset")
      ->group(group);
  add_option_flags(
      command, specs,
      Json::parse(serialise_hyperparameters(get_default_hyperparameters(ModelType::magcn))), group,
      selection.overrides);
}

void add_embedding_flags(CLI::App& command, EmbeddingRequest& request) {
  const OptionTable<EmbedSettings>& options = get_embedding_options();
  add_choice<EmbeddingPreset>(command, "--preset", request.preset, kEmbeddingPresetNames,
                              "Other flags override it")
      ->group("DLEGR");
  add_option_flags(command, options.get_specs(), Json::parse(options.serialise_json({})), "DLEGR",
                   request.overrides);
}

void add_checkpoint_flags(CLI::App& command, CheckpointRequest& request) {
  const FlagGroup group{command, "Long runs"};
  command.add_flag("--resume", request.resume, "Continue from the checkpoint of the same command")
      ->needs("--out")
      ->group(group.name);
  command.add_flag("--restart", request.restart, "Discard the checkpoint of an unfinished run")
      ->needs("--out")
      ->excludes("--resume")
      ->group(group.name);
  group
      .add_real("--checkpoint-every", request.interval_seconds, 0, 1e9,
                "Seconds between checkpoints (default 30)")
      ->needs("--out");
}

JobRequest complete_request(JobRequest request, const CommonFlags& common,
                            const std::filesystem::path& checkpoint_path, bool keeps_history) {
  request.checkpoint.path = checkpoint_path;
  return {common.seed, common.device, keeps_history, request.checkpoint};
}

std::filesystem::path get_checkpoint_path(const std::filesystem::path& output_file) {
  return output_file.empty() || is_stream(output_file) ? "" : output_file.string() + ".checkpoint";
}

}  // namespace hopgrad::cli
