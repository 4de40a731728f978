#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "kernels/functor.hpp"

namespace hopgrad {

// Called as bytes arrive; `total` is 0 while unknown. It may throw, which cancels the download.
using DownloadProgress = std::function<void(std::string_view file, Size received, Size total)>;

// The file of trusted certificates: CURL_CA_BUNDLE, SSL_CERT_FILE, or the distribution's own under
// `root`. A bundled libcurl knows only the path of the distribution that built it. Empty if there
// is none.
std::filesystem::path find_certificate_bundle(const std::filesystem::path& root = "/");

// Fetches an http or https address. `path` is written only once the whole file has arrived with
// the expected checksum, which is its git blob id: what `git hash-object` prints. A network
// error or a server's temporary error is retried.
void download_file(const std::string& url, std::string_view checksum,
                   const std::filesystem::path& path, const DownloadProgress& progress = {});

}  // namespace hopgrad
