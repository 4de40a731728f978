#include "datasets/text/times.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>
#include <ctime>

namespace hopgrad {
namespace {

// Each take_ function removes what it matches from the front of `text`.
[[gnu::always_inline]] inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && (text.remove_prefix(prefix.size()), true);
}

// Returns -1 unless there are `count` digits.
[[gnu::always_inline]] inline int take_digits(std::string_view& text, std::size_t count) {
  if (text.size() < count) return -1;
  int value = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (text[i] < '0' || text[i] > '9') return -1;
    value = 10 * value + (text[i] - '0');
  }
  text.remove_prefix(count);
  return value;
}

// All that may follow a date, in seconds after its midnight in UTC.
std::optional<double> parse_time_of_day(std::string_view text) {
  if (text.empty()) return 0;
  if (!take_prefix(text, "T") && !take_prefix(text, " ") && !take_prefix(text, ", ")) return {};
  int hour = take_digits(text, text.size() > 1 && text[1] == ':' ? 1 : 2);
  const int minute = take_prefix(text, ":") ? take_digits(text, 2) : -1;
  double second = take_prefix(text, ":") ? take_digits(text, 2) : 0;
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second > 60) return {};
  if (text.empty()) return 3600 * hour + 60 * minute + second;
  if (take_prefix(text, ".") || take_prefix(text, ",")) {
    double unit = 1;
    for (int digit = 0; (digit = take_digits(text, 1)) >= 0;) second += digit * (unit /= 10);
  }
  take_prefix(text, " ");
  if (take_prefix(text, "AM") || take_prefix(text, "am")) hour %= 12;
  if (take_prefix(text, "PM") || take_prefix(text, "pm")) hour = hour % 12 + 12;
  second += 3600 * hour + 60 * minute;
  if (text.empty() || text == "Z" || text == "UTC" || text == "GMT") return second;
  const int sign = take_prefix(text, "+") ? 1 : take_prefix(text, "-") ? -1 : 0;
  const int zone_hours = take_digits(text, 2);
  take_prefix(text, ":");
  const int zone_minutes = text.empty() ? 0 : take_digits(text, 2);
  if (sign == 0 || zone_hours < 0 || zone_minutes < 0 || !text.empty()) return {};
  return second - sign * (3600 * zone_hours + 60 * zone_minutes);
}

std::optional<double> make_time(int year, int month, int day, std::string_view time_of_day) {
  const auto date = std::chrono::year(year) / month / day;
  const std::optional<double> seconds = parse_time_of_day(time_of_day);
  if (year < 0 || !date.ok() || !seconds) return {};
  return kSecondsPerDay * double(std::chrono::sys_days(date).time_since_epoch().count()) + *seconds;
}

}  // namespace

// By hand, since strptime() would take most of the time of reading a transaction log.
[[gnu::flatten]] std::optional<double> parse_iso_time(std::string_view text) {
  const int year = take_digits(text, 4);
  const int month = take_prefix(text, "-") ? take_digits(text, 2) : -1;
  const int day = take_prefix(text, "-") ? take_digits(text, 2) : -1;
  return make_time(year, month, day, text);
}

std::optional<double> parse_time(std::string_view text, bool is_day_first) {
  if (const std::optional<double> time = parse_iso_time(text)) return time;
  if (text.size() < 6 || text.size() > 64) return {};
  const std::string terminated(text);
  const bool starts_with_year = text.find_first_not_of("0123456789") == 4;
  const std::array formats = {starts_with_year ? "%Y/%m/%d"
                              : is_day_first   ? "%d/%m/%Y"
                                               : "%m/%d/%Y",
                              starts_with_year ? "%Y-%m-%d"
                              : is_day_first   ? "%d-%m-%Y"
                                               : "%m-%d-%Y",
                              starts_with_year ? "%Y.%m.%d" : "%d.%m.%Y",
                              "%d %b %Y",
                              "%d-%b-%Y",
                              "%b %d, %Y",
                              "%b %d %Y",
                              "%a, %d %b %Y"};
  for (const char* format : formats) {
    std::tm date{};
    const char* end = strptime(terminated.c_str(), format, &date);
    if (!end) continue;
    int year = date.tm_year + 1900;
    if (year < 100 && (text.contains('/') || end - terminated.c_str() >= 8)) {
      year += year < 69 ? 2000 : 1900;
    }
    if (year < 1000) return {};  // such as the version number 1.2.10
    if (const auto time = make_time(year, date.tm_mon + 1, date.tm_mday, end)) return time;
  }
  return {};
}

std::optional<double> convert_number_to_time(double value) {
  if (value >= 1900'00'00 && value < 2200'00'00) {
    return make_time(int(value) / 10000, int(value) / 100 % 100, int(value) % 100, "");
  }
  for (const double units_per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (value >= 1e8 * units_per_second && value < 5e9 * units_per_second) {
      return value / units_per_second;
    }
  }
  return {};
}

std::string format_time(double seconds) {
  if (!(std::abs(seconds) < 1e12)) return fmt::format("{}", seconds);
  const auto time = std::time_t(std::floor(seconds));
  std::tm date{};
  gmtime_r(&time, &date);
  std::array<char, 40> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), time % 86400 == 0 ? "%F" : "%F %T", &date)};
}

}  // namespace hopgrad
