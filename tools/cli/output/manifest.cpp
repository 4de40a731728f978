#include "tools/cli/output/manifest.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>

#include "datasets/io/files.hpp"

namespace hopgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestName = ".hopgrad-manifest";

std::string compute_file_checksum(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string chunk(1 << 16, '\0');
  uLong checksum = 0;
  Size byte_count = 0;
  while (const Size count = file.read(chunk.data(), std::ssize(chunk)).gcount()) {
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(chunk.data()), count);
    byte_count += count;
  }
  return fmt::format("{}:{:08x}", byte_count, checksum);
}

}  // namespace

Manifest::Manifest(fs::path directory) : directory_(std::move(directory)) {
  const Json saved = read_json_file(directory_ / kManifestName);
  saved.is_object() ? void(checksums_ = saved) : infer_from_metrics();
}

// A run writes its files within moments of each other, so one that is newer has been edited.
void Manifest::infer_from_metrics() {
  const fs::path metrics_path = directory_ / "metrics.json";
  const Json metrics = read_json_file(metrics_path);
  if (!metrics.contains("blas_kernel") || !metrics.contains("data")) return;
  const Json inputs = metrics["data"].value("files", Json::array());
  for (const auto& [name, signature] : {std::pair("metrics.json", "\"dataset\""),
                                        {"model.safetensors", "\"__metadata__\""},
                                        {"predictions.csv", "id,prediction,confidence,split,p_"},
                                        {"settings.json", "\"model\""},
                                        {"split.csv", "id,split\n"},
                                        {"report.html", "<title>hopgrad report"}}) {
    const fs::path path = directory_ / name;
    if (!is_regular_file(path)) continue;
    std::string start(1024, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    const bool was_input = std::ranges::any_of(inputs, [&](const Json& input) {
      return fs::path(input.value("path", "")).filename() == name;
    });
    const auto age_difference = abs(last_write_time(path) - last_write_time(metrics_path));
    if (start.contains(signature) && !was_input && age_difference < std::chrono::seconds(5)) {
      add_file(name, path);
    }
  }
}

bool Manifest::owns_file(const std::string& name) const {
  return checksums_.contains(name) && is_regular_file(directory_ / name) &&
         std::ranges::contains(checksums_[name], Json(compute_file_checksum(directory_ / name)));
}

void Manifest::add_file(const std::string& name, const fs::path& content) {
  Json checksums = Json::array({compute_file_checksum(content)});
  if (owns_file(name)) checksums.push_back(compute_file_checksum(directory_ / name));
  checksums_[name] = checksums;
}

void Manifest::save_manifest() const {
  write_file(directory_ / kManifestName, serialise_json(checksums_));
}

void Manifest::remove_file(const std::string& name) const {
  if (owns_file(name)) fs::remove(directory_ / name);
}

void Manifest::remove_manifest() const { fs::remove(directory_ / kManifestName); }

}  // namespace hopgrad::cli
