// Formats that hopgrad recognises by their content, but does not read.
#pragma once

#include <filesystem>
#include <string_view>

namespace hopgrad {

// Throws an Error that names the format and a command that converts `path`, if `first_bytes` start
// a file of such a format. `first_bytes` may be the whole file; only 64 KiB are inspected.
void reject_unsupported_format(std::string_view first_bytes, const std::filesystem::path& path);

}  // namespace hopgrad
