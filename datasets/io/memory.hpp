// How much memory there is, so that a job can be rejected before it starts.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace hopgrad {

std::string format_bytes(double bytes);  // "1.5 MiB"

// The bytes that this process may still allocate: the minimum under the limits of the system, its
// control groups, its address space and limit_memory(). `root` is where /proc and /sys are.
double get_available_memory(const std::filesystem::path& root = "/");

// For the whole process, what it holds already included. 0 removes the limit.
void limit_memory(double bytes);

// Throws, with both amounts and the advice, unless that much more is available.
void require_memory(double bytes, std::string_view job, std::string_view advice);

}  // namespace hopgrad
