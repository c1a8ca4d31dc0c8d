#include "video_source.hpp"

#include <algorithm>
#include <fstream>
#include <system_error>
#include <utility>

#include <opencv2/imgcodecs.hpp>

#include "messages.hpp"
#include "video_pattern.hpp"

namespace reprocs::cli {
namespace {

void require_readable(const std::filesystem::path& path) {
  if (!std::ifstream(path)) throw DataError("cannot read ", printable(path.string()), ": ", system_reason());
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  if (error) throw DataError("cannot read ", folder.string(), ": ", error.message());
  return files;
}

/// The name with each number padded to one width. strverscmp would put 010 before 9.
std::string natural_key(const std::string& name) {
  constexpr std::size_t widest_number = 32;
  std::string key;
  for (std::size_t first = 0; first < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", first), name.size()) - first;
    if (digits > 0) key.append(widest_number - std::min(digits, widest_number), '0');
    const std::size_t length = std::max<std::size_t>(digits, 1);
    key.append(name, first, length);
    first += length;
  }
  return key;
}

bool is_camera_number(const std::string& input) {
  return !input.empty() && input.size() <= 2 && input.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

cv::Mat read_image(const std::filesystem::path& path, int flags) {
  cv::Mat image = cv::imread(path.string(), flags);
  if (!image.empty()) return image;
  require_readable(path);
  throw DataError("cannot decode ", printable(path.string()), ": it is damaged, or not an image");
}

VideoSource::VideoSource(const std::string& input) : input_(input) {
  std::error_code ignored;
  const bool exists = std::filesystem::exists(input, ignored);
  const std::optional<NumberedPath> pattern = NumberedPath::parse(input);
  if (std::filesystem::is_directory(input, ignored)) {
    take_images(files_in(input));
  } else if (!exists && pattern) {
    std::vector<std::filesystem::path> files = files_in(pattern->folder());
    std::erase_if(files, [&](const std::filesystem::path& file) { return !pattern->names(file); });
    take_images(std::move(files));
  } else if (!exists && is_camera_number(input)) {
    live_ = true;
    if (!capture_.open(std::stoi(input))) throw DataError("cannot open camera ", input);
    read_properties();
  } else {
    if (!std::filesystem::is_fifo(input, ignored)) require_readable(input);
    // FFmpeg could take a relative name with a colon for an address.
    if (!capture_.open(std::filesystem::absolute(input).string(), cv::CAP_FFMPEG)) {
      throw DataError("cannot decode ", input, ": it is damaged, not a video, or needs a codec that OpenCV lacks");
    }
    read_properties();
  }
}

void VideoSource::take_images(std::vector<std::filesystem::path> files) {
  std::vector<std::pair<std::string, std::filesystem::path>> ordered;
  for (std::filesystem::path& file : files) {
    std::string key = natural_key(file.filename().string());
    ordered.emplace_back(std::move(key), std::move(file));
  }
  std::sort(ordered.begin(), ordered.end());
  std::vector<std::string> skipped;
  for (auto& [key, file] : ordered) {
    if (cv::haveImageReader(file.string())) {
      images_.push_back(std::move(file));
    } else if (cv::haveImageWriter(file.string())) {
      // Named as an image, so leaving it out would shift every later frame's number.
      read_image(file, cv::IMREAD_UNCHANGED);
    } else {
      skipped.push_back(file.filename().string());
    }
  }
  if (images_.empty()) throw DataError("there are no images in ", input_);
  if (!skipped.empty()) note(concat("skipped, as not images: ", list_of(skipped)));
  frame_count_ = static_cast<double>(images_.size());
}

void VideoSource::read_properties() {
  const auto positive = [this](int property) {
    const double value = capture_.get(property);
    return value > 0 ? std::optional(value) : std::nullopt;
  };
  frame_count_ = live_ ? std::nullopt : positive(cv::CAP_PROP_FRAME_COUNT);
  frame_rate_ = positive(cv::CAP_PROP_FPS);
}

cv::Mat VideoSource::next() {
  cv::Mat frame;
  if (capture_.isOpened()) {
    capture_.read(frame);
  } else if (position_ < images_.size()) {
    frame = read_image(images_[position_++], cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
  }
  return frame;
}

std::string VideoSource::origin(std::size_t frame) const {
  return frame < images_.size() ? printable(images_[frame].filename().string()) : concat(input_, ", frame ", frame + 1);
}

}  // namespace reprocs::cli
