#include "video_source.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "messages.hpp"
#include "video_capture.hpp"
#include "video_images.hpp"
#include "video_pattern.hpp"

namespace reprocs::cli {
namespace {

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  if (error) throw DataError("cannot read ", folder.string(), ": ", error.message());
  return files;
}

bool is_camera_number(const std::string& input) {
  return !input.empty() && input.size() <= 2 && input.find_first_not_of("0123456789") == std::string::npos;
}

/// The scheme and the host. Cameras take their passwords before the host, in the path and in the query.
std::string without_secrets(const std::string& address) {
  const std::size_t after_scheme = address.find("://") + 3;
  const std::string rest = address.substr(after_scheme);
  const std::size_t host_end = rest.find_first_of("/?#;&");
  const std::size_t at = rest.rfind('@');
  const std::size_t host = at == std::string::npos ? 0 : at + 1;
  // An @ further on may be within a password, or end one, so that no part is safe to show.
  return address.substr(0, after_scheme) + (host > host_end ? "..." : rest.substr(host, host_end - host));
}

}  // namespace

std::unique_ptr<VideoSource> VideoSource::open(const std::string& input) {
  if (input == "-") return std::make_unique<VideoCapture>("pipe:0", Facts{.name = "standard input", .live = true});
  std::error_code ignored;
  if (std::filesystem::is_directory(input, ignored)) return std::make_unique<VideoImages>(files_in(input), input);
  if (!std::filesystem::exists(input, ignored)) {
    if (input.find("://") != std::string::npos) {
      setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 1);  // FFmpeg's own messages may quote the address.
      return std::make_unique<VideoCapture>(input, Facts{.name = printable(without_secrets(input)), .live = true});
    }
    if (const std::optional<NumberedPath> pattern = NumberedPath::parse(input)) {
      std::vector<std::filesystem::path> files = files_in(pattern->folder());
      std::erase_if(files, [&](const std::filesystem::path& file) { return !pattern->names(file); });
      return std::make_unique<VideoImages>(std::move(files), input);
    }
    if (is_camera_number(input)) return std::make_unique<VideoCapture>(std::stoi(input));
  }
  if (!std::filesystem::is_fifo(input, ignored)) require_readable(input);
  if (is_tiff(input)) return std::make_unique<VideoImages>(std::vector<std::filesystem::path>{input}, input);
  // FFmpeg could take a relative name with a colon for an address.
  return std::make_unique<VideoCapture>(std::filesystem::absolute(input).string(), Facts{.name = input});
}

}  // namespace reprocs::cli
