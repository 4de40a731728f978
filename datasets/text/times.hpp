// Dates and timestamps, as seconds since 1970-01-01 UTC. One without a time zone counts as UTC.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hopgrad {

constexpr double kSecondsPerDay = 86400;

// "2026-01-04", "2026-01-04 03:41" or "2026-01-04T03:41:16.5+01:00".
std::optional<double> parse_iso_time(std::string_view text);

// Also "2026/1/4", "4 Jan 2026", "04.01.2026" and, by `is_day_first`, "04/01/2026 3:41 PM".
std::optional<double> parse_time(std::string_view text, bool is_day_first);

// Whether parse_time() accepts `text` in either order of day and month.
inline bool is_time_text(std::string_view text) {
  return parse_time(text, true) || parse_time(text, false);
}

// A number as Unix time in seconds, milliseconds, microseconds or nanoseconds, or as YYYYMMDD, if
// it falls between 1973 and 2128.
std::optional<double> convert_number_to_time(double value);

// ISO 8601, without the time of day at midnight.
std::string format_time(double seconds);

}  // namespace hopgrad
