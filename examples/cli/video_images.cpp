#include "video_images.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <numeric>
#include <utility>

#include <opencv2/imgcodecs.hpp>

#include "messages.hpp"

namespace reprocs::cli {
namespace {

constexpr int as_stored = cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR;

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

}  // namespace

void require_readable(const std::filesystem::path& path) {
  if (!std::ifstream(path)) throw DataError("cannot read ", printable(path.string()), ": ", system_reason());
}

std::string lower_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

bool is_tiff(const std::filesystem::path& path) {
  return lower_extension(path) == ".tif" || lower_extension(path) == ".tiff";
}

cv::Mat read_image(const std::filesystem::path& path, int flags) {
  cv::Mat image = cv::imread(path.string(), flags);
  if (!image.empty()) return image;
  require_readable(path);
  throw DataError("cannot decode ", printable(path.string()), ": it is damaged, or not an image");
}

VideoImages::VideoImages(std::vector<std::filesystem::path> files, const std::string& name) : facts_{.name = name} {
  std::vector<std::pair<std::string, std::filesystem::path>> ordered;
  for (std::filesystem::path& file : files) {
    std::string key = natural_key(file.filename().string());
    ordered.emplace_back(std::move(key), std::move(file));
  }
  std::sort(ordered.begin(), ordered.end());
  std::vector<std::string> skipped;
  for (auto& [key, file] : ordered) {
    if (cv::haveImageReader(file.string())) {
      pages_.push_back(is_tiff(file) ? std::max(1, static_cast<int>(cv::imcount(file.string()))) : 1);
      facts_.images.push_back(std::move(file));
    } else if (cv::haveImageWriter(file.string())) {
      // Named as an image, so leaving it out would shift every later frame's number.
      read_image(file, cv::IMREAD_UNCHANGED);
    } else {
      skipped.push_back(file.filename().string());
    }
  }
  if (facts_.images.empty()) throw DataError("there are no images in ", name);
  if (!skipped.empty()) note(concat("skipped, as not images: ", list_of(skipped)));
  facts_.frame_count = std::accumulate(pages_.begin(), pages_.end(), 0.0);
}

VideoSource::Frame VideoImages::next() {
  if (image_ == pages_.size()) return {};
  const std::filesystem::path& file = facts_.images[image_];
  Frame frame{pages_[image_] == 1 ? read_image(file, as_stored) : next_page(file), printable(file.filename().string())};
  if (++page_ == pages_[image_]) {
    page_ = 0;
    ++image_;
  }
  return frame;
}

/// OpenCV walks from the first page at every call, so many are read at once.
cv::Mat VideoImages::next_page(const std::filesystem::path& file) {
  constexpr std::size_t batch_bytes = std::size_t{128} << 20U;
  if (read_ahead_.empty()) {
    const int batch = page_ == 0 ? 1 : static_cast<int>(batch_bytes / page_bytes_) + 1;
    cv::imreadmulti(file.string(), read_ahead_, page_, std::min(batch, pages_[image_] - page_), as_stored);
    if (read_ahead_.empty()) throw DataError("cannot decode page ", page_ + 1, " of ", printable(file.string()));
    std::reverse(read_ahead_.begin(), read_ahead_.end());
  }
  cv::Mat page = std::move(read_ahead_.back());
  read_ahead_.pop_back();
  page_bytes_ = page.total() * page.elemSize();
  return page;
}

}  // namespace reprocs::cli
