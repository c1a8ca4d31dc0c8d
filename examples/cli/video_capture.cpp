#include "video_capture.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "messages.hpp"
#include "signals.hpp"

namespace reprocs::cli {
namespace {

constexpr std::int64_t longest_damage = 1000;  // Frames.

struct PixelFormat {
  int bits = 8;
  bool grey = false;
};

/// FFmpeg's tag for a deep format is "Y1" for grey or the like, a byte, and the bits; or three letters and the bits
/// of a whole pixel. It is backwards for a big-endian format.
PixelFormat pixel_format_of(std::string tag) {
  if (tag.size() != 4) return {};
  const int last = static_cast<unsigned char>(tag[3]);
  if ((tag[0] == 'Y' || tag[0] == 'G') && tag[1] >= '1' && tag[1] <= '4' && last > 8 && last <= 16) {
    return {last, tag.starts_with("Y1")};
  }
  const bool packed =
      tag.starts_with("RGB") || tag.starts_with("BGR") || tag.starts_with("RBA") || tag.starts_with("BRA");
  return {packed && (last == 48 || last == 64) ? 16 : 8};
}

}  // namespace

VideoCapture::VideoCapture(const std::string& address, Facts facts) : facts_(std::move(facts)) {
  if (!capture_.open(address, cv::CAP_FFMPEG)) {
    throw DataError("cannot decode ", facts_.name, ": it is ", facts_.live ? "out of reach, " : "",
                    "damaged, not a video, or needs a codec that OpenCV lacks");
  }
  read_properties();
  ask_for_whole_depth();
}

VideoCapture::VideoCapture(int camera) : facts_{.name = concat("camera ", camera), .live = true}, regular_(false) {
  if (!capture_.open(camera)) throw DataError("cannot open ", facts_.name);
  read_properties();
}

void VideoCapture::read_properties() {
  const auto positive = [this](int property) {
    const double value = capture_.get(property);
    return value > 0 ? std::optional(value) : std::nullopt;
  };
  facts_.frame_count = facts_.live ? std::nullopt : positive(cv::CAP_PROP_FRAME_COUNT);
  facts_.frame_rate = positive(cv::CAP_PROP_FPS);
}

/// Deep grey is an instrument's, which may use only the lowest bits. Colour of 10 or 12 bits is a phone's or a
/// cinema camera's, and fills its range.
void VideoCapture::ask_for_whole_depth() {
  const auto code = static_cast<std::int64_t>(capture_.get(cv::CAP_PROP_CODEC_PIXEL_FORMAT));
  const std::string tag{static_cast<char>(code), static_cast<char>(code >> 8), static_cast<char>(code >> 16),
                        static_cast<char>(code >> 24)};
  const PixelFormat forwards = pixel_format_of(tag);
  const PixelFormat format = forwards.bits > 8 ? forwards : pixel_format_of({tag.rbegin(), tag.rend()});
  if (format.bits == 8) return;
  if (!format.grey && format.bits <= 12) {
    return note(concat(facts_.name, " has ", format.bits, "-bit colour, of which OpenCV reads 8 bits"));
  }
  wanted_bits_ = format.bits;
  // From 4.7 on, OpenCV hands over little-endian grey of 16 bits as it is.
  if (!forwards.grey || format.bits != 16 || !capture_.set(cv::CAP_PROP_CONVERT_RGB, 0)) refuse_depth();
}

void VideoCapture::refuse_depth() const {
  throw DataError(facts_.name, " is a ", wanted_bits_, "-bit video, which this OpenCV would cut to 8 bits; give its ",
                  "frames as PNG or TIFF images instead, as from: ffmpeg -i VIDEO frames/%06d.png");
}

VideoSource::Frame VideoCapture::next() {
  // OpenCV fails alike at a damaged frame and at the end. At a stream's end it may wait long before it does.
  constexpr std::chrono::seconds patience(2);
  const auto start = std::chrono::steady_clock::now();
  Frame frame;
  while (!capture_.read(frame.image)) {
    if (++frame.lost > longest_damage || stop_requested() || std::chrono::steady_clock::now() - start > patience)
      return {};
  }
  if (wanted_bits_ > 8 && frame.image.depth() == CV_8U) refuse_depth();
  frame.lost = skipped_by_the_clock().value_or(frame.lost);
  return frame;
}

/// Some containers skip damage without a failed read, and a decoder that reorders frames fails a few frames early.
/// The timestamps are exact, if the frame rate is constant.
std::optional<std::int64_t> VideoCapture::skipped_by_the_clock() {
  constexpr double most_jitter = 0.15;        // In frames.
  constexpr std::int64_t proof_of_rate = 20;  // A gap that comes sooner shows that the rate varies.
  const double time = capture_.get(cv::CAP_PROP_POS_MSEC);
  const double before = std::exchange(last_time_, time);
  if (before < 0) return std::nullopt;
  const double step = (time - before) * facts_.frame_rate.value_or(0) / 1000;
  regular_ = regular_ && step > 0.5 && step < longest_damage && std::abs(step - std::round(step)) < most_jitter;
  if (!regular_) return std::nullopt;
  const std::int64_t skipped = std::llround(step) - 1;
  regular_ = skipped == 0 || steps_ >= proof_of_rate;
  ++steps_;
  return regular_ ? std::optional(skipped) : std::nullopt;
}

}  // namespace reprocs::cli
