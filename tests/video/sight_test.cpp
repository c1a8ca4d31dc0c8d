// What MOG2 sees must be seen here too, with no options.
#include <limits>
#include <sstream>

#include <gmock/gmock.h>

#include "stage.hpp"

namespace reprocs::video::testing {

using ::testing::IsEmpty;

class Sight : public Filming {
 protected:
  /// Cells of 8 pixels, as at 1920 x 1080, in a frame that is quick to film.
  void use_large_cells() {
    stage = Stage({320, 240});
    subtractor = BackgroundSubtractor({.max_cells = 1200});
  }

  /// One channel of a filmed frame, as gain * value + offset.
  cv::Mat deep(const std::vector<Prop>& props, int depth, double gain, double offset) {
    cv::Mat frame;
    cv::extractChannel(stage.film(props), frame, 0);
    frame.convertTo(frame, depth, gain, offset);
    return frame;
  }
};

TEST_F(Sight, AnObjectSmallerThanACellIsOutlined) {
  use_large_cells();
  EXPECT_EQ(cv::countNonZero(show(20)), 0);
  ASSERT_EQ(subtractor.format().cell_size, 8);
  for (box = {{20, 30, 6, 6}, cv::Scalar::all(20)}; box.place.x < 200; box.place += cv::Point(7, 3)) {
    EXPECT_GT(overlap(show(1, {box}), box.place), 0.8) << box.place;
  }
}

TEST_F(Sight, ASmallObjectIsHeldAndLeavesNoGhost) {
  use_large_cells();
  const Prop from_the_start{{50, 50, 6, 6}, cv::Scalar::all(10)};
  box = {{150, 101, 5, 5}, cv::Scalar::all(10)};
  show(15, {from_the_start});
  EXPECT_GT(overlap(show(60, {box}), box.place), 0.8);
  EXPECT_EQ(cv::countNonZero(show(1)), 0);
}

TEST_F(Sight, ThinLinesThatWobbleAreNoObjects) {
  use_large_cells();
  for (int x = 45; x < 300; x += 130) stage.backdrop.colRange(x, x + 3) = cv::Scalar::all(0);
  show(30);
  stage.shift = {0.3, 0};
  EXPECT_EQ(cv::countNonZero(show(1)), 0);
}

TEST_F(Sight, PartsStayApartAndARingStaysHollow) {
  use_large_cells();
  show(20);
  for (const int gap : {6, 9, 16}) {
    const cv::Mat mask = show(1, {{{41, 40, 60, 90}}, {{101 + gap, 40, 60, 90}}});
    EXPECT_LT(cv::countNonZero(mask(cv::Rect(101, 40, gap, 90))), 2 * gap) << gap;
    EXPECT_NEAR(cv::countNonZero(mask), 2 * 60 * 90, 150) << gap;
  }
  cv::Mat frame = stage.film();
  cv::circle(frame, {160, 120}, 45, box.colour, 24);
  const cv::Mat mask = show(frame);
  EXPECT_EQ(cv::countNonZero(mask(cv::Rect(140, 100, 40, 40))), 0);
  EXPECT_EQ(mask.at<std::uint8_t>(75, 160), 255);
}

TEST_F(Sight, AHoleIsFilledOnlyIfItIsNotTheBackground) {
  for (const double noise : {2, 8}) {
    stage.noise = noise;
    subtractor.clear();
    show(40);
    const cv::Rect hole(70, 50, 20, 20);
    const cv::Mat empty = stage.film();
    const cv::Mat frame = stage.film({{{55, 35, 50, 50}}});
    empty(hole).copyTo(frame(hole));
    EXPECT_LT(cv::countNonZero(show(frame, 0)(hole)), 20) << noise;
    frame(hole) += cv::Scalar::all(1.5 * noise + 2);  // Too faint to be found alone.
    EXPECT_EQ(cv::countNonZero(show(frame, 0)(hole)), hole.area()) << noise;
  }
}

TEST_F(Sight, FifteenGreyLevelsShowInFogAndInAClearScene) {
  for (const double haze : {0.8, 0.0}) {
    stage = Stage({320, 240});
    stage.backdrop = stage.backdrop * (1 - haze) + cv::Scalar::all(haze * 220);
    subtractor.clear();
    EXPECT_EQ(cv::countNonZero(show(40)), 0);
    for (box.place = {10, 60, 20, 20}; box.place.x < 200; box.place.x += 9) {
      const cv::Mat frame = stage.film();
      frame(box.place) -= cv::Scalar::all(15);
      EXPECT_GT(overlap(show(frame), box.place), 0.85) << haze << ' ' << box.place.x;
    }
  }
}

TEST_F(Sight, AThermalPictureFarAboveZeroIsSeenThroughItsJumps) {
  struct Camera {
    int depth;
    double gain, offset;
  };
  box.colour = cv::Scalar::all(250);
  // Raw counts, hundredths of a kelvin, kelvins, and degrees below freezing.
  for (const auto& [depth, gain, offset] :
       {Camera{CV_16U, 1, 2700}, {CV_16U, 2, 29300}, {CV_32F, 0.02, 290}, {CV_32F, 0.05, -20}}) {
    SCOPED_TRACE(offset);
    subtractor.clear();
    for (int t = 0; t < 20; ++t) EXPECT_EQ(cv::countNonZero(show(deep({}, depth, gain, offset))), 0);
    for (const double jump : {0, -60, 150}) {
      for (int t = 0; t < 5; ++t) {
        EXPECT_GT(overlap(show(deep({box}, depth, gain, offset + jump * gain)), box.place), 0.85) << jump;
      }
      EXPECT_LT(distance(background(), deep({}, depth, gain, offset + jump * gain)), 7 * gain);
    }
  }
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Sight, ALorryOverThreeQuartersOfTheViewIsAnObject) {
  show(40);
  cv::Mat lorry;
  texture(stage.backdrop.size(), 7, 12).convertTo(lorry, CV_8U, 3, -250);
  for (int t = 1; t < 60; ++t) {
    const cv::Rect covered(0, 0, std::min(30 * t, 120), 120);
    const cv::Mat frame = stage.film();
    lorry(covered + cv::Point(120 - covered.width, 0)).copyTo(frame(covered));
    EXPECT_GT(overlap(show(frame), covered), 0.93) << t;
  }
  EXPECT_EQ(cv::countNonZero(show(1)), 0);
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Sight, BlurredLeavesCloseToTheLensAreNeverLearned) {
  show(10);
  double overlaps = 0;
  for (int t = 0; t < 60; ++t) {
    const cv::Rect leaf(stage.random.uniform(0, 30), 0, stage.random.uniform(80, 115), 120);
    cv::Mat cover = cv::Mat::zeros(stage.backdrop.size(), CV_32F);
    cover(leaf) = 1;
    cv::blur(cover, cover, {15, 15});
    cv::Mat leaves;
    cv::add(0.5 * texture(cover.size(), 10 + static_cast<std::uint64_t>(t), 20), cv::Scalar(-30, 30, -20), leaves,
            cv::noArray(), CV_8U);
    cv::Mat frame;
    cv::blendLinear(leaves, stage.film(), cover, 1 - cover, frame);
    overlaps += overlap(show(frame), leaf);
  }
  EXPECT_GT(overlaps / 60, 0.9);
  EXPECT_LT(distance(background(), stage.backdrop), 4);
}

TEST_F(Sight, FlickeringHolesInADepthPictureAreGaps) {
  box.colour = cv::Scalar::all(30);
  const std::vector<std::pair<int, double>> marks{{CV_16U, 0}, {CV_32F, std::numeric_limits<double>::quiet_NaN()}};
  for (const auto& [depth, no_reading] : marks) {
    subtractor.clear();
    for (int t = 0; t < 50; ++t) {
      cv::Mat frame = deep(t < 40 ? std::vector<Prop>{} : std::vector{box}, depth, 10, 800);
      if (t % 4 < 2) frame(cv::Rect(110, 20, 30, 30)) = no_reading;
      for (int hole = 0; hole < 300; ++hole) {
        const int side = hole < 5 ? 8 : 1;
        frame(cv::Rect(stage.random.uniform(0, 150), stage.random.uniform(0, 110), side, side)) = no_reading;
      }
      if (t == 1) {  // Some pixels have never been read yet.
        std::stringstream bytes;
        save(subtractor, bytes);
        subtractor = load<BackgroundSubtractor>(bytes);
      }
      const cv::Mat mask = show(frame);
      EXPECT_TRUE(t < 40 ? cv::countNonZero(mask) == 0 : overlap(mask, box.place) > 0.75) << depth << ' ' << t;
    }
    EXPECT_LT(distance(background(), deep({}, depth, 10, 800)), 40);
  }
}

TEST_F(Sight, AnObjectThatADeepCameraClipsToBlackIsNoHole) {
  box.colour = cv::Scalar::all(0);
  for (int t = 0; t < 10; ++t) show(deep({}, CV_16U, 16, 0));
  EXPECT_GT(overlap(show(deep({box}, CV_16U, 16, 0)), box.place), 0.9);
}

}  // namespace reprocs::video::testing
