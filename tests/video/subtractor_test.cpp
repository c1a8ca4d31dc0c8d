#include <limits>
#include <sstream>

#include <gmock/gmock.h>

#include "stage.hpp"
#include "tests/support/samples.hpp"

namespace reprocs::video::testing {

using Subtractor = Filming;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

namespace {

cv::Mat converted(const cv::Mat& bgr, int depth, int channels, double white) {
  cv::Mat frame = bgr;
  if (channels != 3) cv::cvtColor(bgr, frame, channels == 1 ? cv::COLOR_BGR2GRAY : cv::COLOR_BGR2BGRA);
  cv::Mat result;
  frame.convertTo(result, depth, white / 255);
  return result;
}

std::string saved_bytes(const BackgroundSubtractor& subtractor) {
  std::ostringstream bytes;
  save(subtractor, bytes);
  return bytes.str();
}

BackgroundSubtractor loaded_from(const std::string& bytes) {
  std::istringstream stream(bytes);
  return load<BackgroundSubtractor>(stream);
}

}  // namespace

TEST_F(Subtractor, WorksThroughOpenCvsInterface) {
  const cv::Ptr<cv::BackgroundSubtractor> base = create_background_subtractor();
  cv::Mat image(4, 4, CV_8U);
  base->getBackgroundImage(image);
  EXPECT_TRUE(image.empty() && base->empty());
  cv::UMat mask;
  base->apply(stage.film().getUMat(cv::ACCESS_READ), mask);
  base->apply(stage.film({box}), mask);
  mask.copyTo(image);
  EXPECT_EQ(image.type(), CV_8UC1);
  EXPECT_EQ(cv::countNonZero(image), cv::countNonZero(image == 255));
  EXPECT_GT(overlap(image, box.place), 0.88);
  base->clear();
  EXPECT_TRUE(base->empty());
}

TEST_F(Subtractor, TakesEveryDepthRangeAndNumberOfChannels) {
  box.colour = {10, 10, 60};
  const std::vector<std::pair<int, double>> ranges{{CV_8U, 255}, {CV_16U, 65535}, {CV_16U, 4095},
                                                   {CV_32F, 1},  {CV_32F, 255},   {CV_64F, 1}};
  for (const auto& [depth, white] : ranges) {
    for (const int channels : {1, 3, 4}) {
      SCOPED_TRACE(cv::typeToString(CV_MAKETYPE(depth, channels)) + " up to " + std::to_string(white));
      subtractor.clear();
      for (int t = 0; t < 10; ++t) show(converted(stage.film(), depth, channels, white));
      EXPECT_GT(overlap(show(converted(stage.film({box}), depth, channels, white)), box.place), 0.85);
      const cv::Mat expected = converted(stage.film(), depth, channels, white);
      ASSERT_EQ(background().type(), expected.type());
      EXPECT_LT(distance(background(), expected), 0.015 * white);
    }
  }
}

TEST_F(Subtractor, FindsTheRangeOfADeepStreamThatStartsBlack) {
  show(cv::Mat::zeros(stage.backdrop.size(), CV_16UC3));
  for (int t = 0; t < 40; ++t) show(converted(stage.film(), CV_16U, 3, 65535));
  EXPECT_EQ(subtractor.white(), 65535);
  EXPECT_GT(overlap(show(converted(stage.film({box}), CV_16U, 3, 65535)), box.place), 0.88);
}

TEST_F(Subtractor, TakesEverySize) {
  for (const cv::Size& size : std::vector<cv::Size>{{32, 32}, {33, 47}, {1001, 35}, {645, 483}, {3840, 2160}}) {
    SCOPED_TRACE(size);
    cv::Mat frame;
    texture(size, 1).convertTo(frame, CV_8U);
    show(frame, 1);
    EXPECT_LT(distance(background(), frame), 0.5);
    const cv::Rect corner(cv::Point(size * 2 / 3), cv::Point(size));
    frame(corner) = box.colour;
    const cv::Mat mask = show(frame);
    ASSERT_EQ(mask.size(), size);
    EXPECT_GT(overlap(mask, corner), 0.8);
  }
}

TEST_F(Subtractor, ARegionGivesTheSameMaskAsItsCopy) {
  BackgroundSubtractor other;
  const cv::Rect region(13, 7, 101, 90);
  cv::Mat mask;
  for (int t = 0; t < 12; ++t, ++box.place.x) {
    stage.shift = {3.0 * (t % 3), 0};
    const cv::Mat part = stage.film(t > 5 ? std::vector{box} : std::vector<Prop>{})(region);
    other.apply(part.clone(), mask);
    EXPECT_TRUE(identical(show(part), mask)) << t;
  }
  EXPECT_GT(cv::countNonZero(mask), 0);
}

TEST_F(Subtractor, RefusesBadFramesAndStaysAsItWas) {
  EXPECT_THROW(show(cv::Mat()), InvalidInput);
  EXPECT_THROW(show(cv::Mat::zeros(31, 64, CV_8UC3)), InvalidInput);
  EXPECT_THROW(show(cv::Mat::zeros(64, 64, CV_8UC2)), InvalidInput);
  EXPECT_THROW(show(cv::Mat::zeros(64, 64, CV_32S)), InvalidInput);
  EXPECT_THROW(show(cv::Mat(std::vector{64, 64, 3}, CV_8U)), InvalidInput);
  show(5);
  const std::string before = saved_bytes(subtractor);
  EXPECT_THAT([&] { show(cv::Mat::zeros(120, 160, CV_8UC2)); }, ThrowsMessage<InvalidInput>(HasSubstr("CV_8UC2")));
  EXPECT_THROW(show(cv::Mat(), 1), InvalidInput);
  EXPECT_THROW(show(stage.film(), std::numeric_limits<double>::quiet_NaN()), InvalidOption);
  EXPECT_THROW(subtractor.set_ignore_mask(cv::Mat::zeros(64, 64, CV_8U)), InvalidInput);
  EXPECT_THROW(subtractor.set_ignore_mask(stage.film()), InvalidInput);
  EXPECT_THROW(subtractor.set_sensitivity(0), InvalidOption);
  EXPECT_THROW(subtractor.set_hold(0), InvalidOption);
  EXPECT_THROW(create_background_subtractor({.rank = 17}), InvalidOption);
  EXPECT_TRUE(saved_bytes(subtractor) == before);
}

TEST_F(Subtractor, WildFloatsDoNoLastingHarm) {
  for (int t = 0; t < 40; ++t) {
    cv::Mat3f frame = converted(stage.film(), CV_32F, 3, 1);
    if (t % 3 == 0) frame(5, 5)[1] = std::numeric_limits<float>::quiet_NaN();
    if (t % 3 == 0) frame(9, 50)[0] = std::numeric_limits<float>::infinity();
    if (t % 7 == 6) frame(100, 9)[2] = -3e38F;
    if (t == 20) frame = cv::Vec3f::all(std::numeric_limits<float>::quiet_NaN());
    show(frame);
    EXPECT_TRUE(cv::checkRange(background())) << t;
  }
  EXPECT_GT(overlap(show(converted(stage.film({box}), CV_32F, 3, 1)), box.place), 0.85);
}

TEST_F(Subtractor, ARateOfZeroLearnsNothing) {
  subtractor.set_hold(5);
  show(20);
  const cv::Mat before = background();
  stage.set_light(0.8);
  EXPECT_GT(overlap(show(30, {box}, 0), box.place), 0.88);
  EXPECT_TRUE(identical(background(), before));
}

TEST_F(Subtractor, ARateOfOneStartsAfresh) {
  show(20);
  const cv::Mat frame = stage.film({box});
  EXPECT_EQ(cv::countNonZero(show(frame, 1)), 0);
  EXPECT_LT(distance(background(), frame), 0.5);
  EXPECT_EQ(show(cv::Mat::zeros(40, 50, CV_16U), 1).size(), cv::Size(50, 40));
}

TEST_F(Subtractor, AHighRateAbsorbsAStillObjectSooner) {
  show(20);
  EXPECT_GT(overlap(show(5, {box}, 0.1), box.place), 0.88);
  EXPECT_EQ(cv::countNonZero(show(10, {box}, 0.1)), 0);
}

TEST_F(Subtractor, SensitivityDecidesOnAFaintObject) {
  stage.backdrop = cv::Scalar::all(100);
  box.colour = cv::Scalar::all(102);
  show(60);
  EXPECT_EQ(cv::countNonZero(show(1, {box}, 0)), 0);
  subtractor.set_sensitivity(2.5);
  EXPECT_GT(overlap(show(1, {box}, 0), box.place), 0.85);
}

TEST_F(Subtractor, IgnoredPixelsAreNeverForegroundAndSwayNothing) {
  cv::Mat ignored = cv::Mat::zeros(stage.backdrop.size(), CV_8U);
  const cv::Rect screen(0, 0, 111, 120);
  ignored(screen) = 1;
  subtractor.set_ignore_mask(ignored);
  box.place = {100, 30, 40, 50};
  for (std::uint64_t t = 0; t < 50; ++t) {
    texture(screen.size(), t + 5).copyTo(stage.backdrop(screen));
    EXPECT_EQ(cv::countNonZero(show(1)), 0) << t;
  }
  const cv::Mat mask = show(1, {box});
  EXPECT_EQ(cv::countNonZero(mask(screen)), 0);
  EXPECT_GT(overlap(mask, {111, 30, 29, 50}), 0.88);
  EXPECT_TRUE(changes_began.empty());
  subtractor.set_ignore_mask(cv::noArray());
  EXPECT_GT(cv::countNonZero(show(1, {box})(screen)), 0);
}

TEST_F(Subtractor, KnownForegroundIsMarkedAndNeverLearned) {
  subtractor.set_hold(5);
  show(20);
  cv::Mat known = cv::Mat::zeros(stage.backdrop.size(), CV_8U);
  known(box.place) = 1;
  cv::Mat mask;
  for (int t = 0; t < 40; ++t) {
    subtractor.apply(stage.film(t % 10 > 0 ? std::vector{box} : std::vector<Prop>{}), known, mask);
    ASSERT_TRUE(identical(mask, known != 0)) << t;
  }
  EXPECT_LT(distance(background()(box.place), stage.backdrop(box.place)), 2.5);
  EXPECT_GT(overlap(show(3, {box}), box.place), 0.88) << "its hold starts only now";
  EXPECT_THAT([&] { subtractor.apply(stage.film(), known.rowRange(0, 50), mask); },
              ThrowsMessage<InvalidInput>(HasSubstr("160x50")));
}

TEST_F(Subtractor, ALoadedModelContinuesBitForBit) {
  subtractor = BackgroundSubtractor({.sensitivity = 1.2, .hold = 25, .rank = 3, .max_cells = 1200});
  subtractor.set_ignore_mask(cv::Mat::eye(stage.backdrop.size(), CV_8U));
  BackgroundSubtractor resumed;
  cv::Mat mask;
  for (int t = 0; t < 110; ++t) {
    if (t % 13 == 0) resumed = loaded_from(saved_bytes(subtractor));
    if (t == 60) stage.backdrop = texture(stage.backdrop.size(), 2);
    stage.shift = {2.0 * (t % 3), 0};
    const cv::Mat frame = stage.film(t > 20 ? std::vector{box} : std::vector<Prop>{});
    resumed.apply(frame, mask);
    ASSERT_TRUE(identical(show(frame), mask)) << t;
  }
  EXPECT_EQ(changes_began.size(), 1U);
  const std::string bytes = saved_bytes(subtractor);
  EXPECT_TRUE(saved_bytes(resumed) == bytes);
  EXPECT_THROW(loaded_from(bytes.substr(0, bytes.size() / 2)), InvalidState);
}

TEST_F(Subtractor, TheStoredSampleResumes) {
  stage = Stage({48, 36});
  box.place = {16, 8, 12, 18};
  const auto make = [this] {
    show(40);
    return saved_bytes(subtractor);
  };
  for (const std::string& bytes : test::stored_samples("video", make)) {
    subtractor = loaded_from(bytes);
    EXPECT_EQ(subtractor.frames(), 40);
    EXPECT_LT(distance(background(), stage.backdrop), 3);
    EXPECT_GT(overlap(show(1, {box}), box.place), 0.8);
  }
}

}  // namespace reprocs::video::testing
