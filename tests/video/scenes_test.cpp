#include <cmath>

#include <gmock/gmock.h>

#include "stage.hpp"

namespace reprocs::video::testing {

using Scenes = Filming;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST_F(Scenes, AWalkerIsOutlinedFromTheSecondFrameOn) {
  EXPECT_EQ(cv::countNonZero(show(1)), 0);
  for (box.place.x = 0; box.place.x < 130; box.place.x += 3) EXPECT_GT(overlap(show(1, {box}), box.place), 0.88);
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Scenes, NoiseAloneIsNeverAnObject) {
  stage.noise = 15;
  for (int t = 0; t < 60; ++t) EXPECT_EQ(cv::countNonZero(show(1)), 0) << t;
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.85);
}

TEST_F(Scenes, RedIsFoundOnEquallyBrightGreen) {
  for (const cv::Scalar& red : {cv::Scalar(60, 60, 120), cv::Scalar(60, 60, 178)}) {  // By mean, and by Rec. 601.
    stage.backdrop = cv::Scalar(60, 120, 60);
    show(20);
    EXPECT_GT(overlap(show(1, {{box.place, red}}), box.place), 0.9);
  }
}

TEST_F(Scenes, ExposureJumpsDoNotFloodTheMask) {
  show(40);
  for (const double gain : {0.4, 1.0, 1.7, 0.25}) {  // 1.7 clips.
    stage.set_light(gain);
    for (int t = 0; t < 10; ++t, ++box.place.x) EXPECT_GT(overlap(show(1, {box}), box.place), 0.85) << gain << ' ' << t;
  }
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Scenes, UnevenLightNeitherFloodsTheMaskNorHidesAWalker) {
  show(40);
  for (int lamp = 0; lamp < 4; ++lamp) {
    cv::Mat3f gains(2, 3);
    stage.random.fill(gains, cv::RNG::UNIFORM, 0.6, 1.1);
    cv::resize(gains, stage.light, stage.backdrop.size());
    for (box.place.x = 10; box.place.x < 130; box.place.x += 6) {
      EXPECT_GT(overlap(show(1, {box}), box.place), 0.8) << lamp << ' ' << box.place.x;
    }
    EXPECT_LT(distance(background(), stage.backdrop.mul(stage.light)), 3);
  }
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Scenes, TheSubspaceRemembersALamp) {
  cv::Mat lamp;  // Too patchy for any smooth field.
  texture(stage.backdrop.size(), 5, 6).convertTo(lamp, CV_32F, 0.006, 0);
  const auto error_on_return = [&](Index rank) {
    subtractor = BackgroundSubtractor({.rank = rank});
    for (const cv::Mat& light : {lamp, cv::Mat()}) {
      stage.light = light;
      show(light.empty() ? 150 : 40);
    }
    stage.light = lamp;
    const cv::Mat mask = show(1, {box});
    if (rank > 0) {
      EXPECT_GT(overlap(mask, box.place), 0.85);
    }
    cv::Mat error;
    cv::subtract(background(), stage.backdrop.mul(lamp), error, cv::noArray(), CV_32F);
    cv::resize(error, error, error.size() / 2, 0, 0, cv::INTER_AREA);  // The subspace knows cells, not pixels.
    return distance(error, 0 * error);
  };
  EXPECT_LT(error_on_return(4), 3);
  EXPECT_GT(error_on_return(0), 10);
}

TEST_F(Scenes, DawnIsFollowedFromBlack) {
  for (int t = 0; t < 150; ++t) {
    stage.set_light(t / 200.0);
    EXPECT_LT(cv::countNonZero(show(1)), 100) << t;
  }
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.88);
}

TEST_F(Scenes, SomeoneInTheFirstFrameLeavesNoGhost) {
  show(10, {box});
  for (; box.place.x < 130; box.place.x += 4) show(1, {box});
  EXPECT_GT(overlap(show(10, {box}), box.place), 0.88);
  EXPECT_EQ(cv::countNonZero(show(40)), 0);
  EXPECT_LT(distance(background(), stage.backdrop), 2.5);
}

TEST_F(Scenes, AGhostGoesEvenFromADoorway) {
  // The dark posts make the ghost's sides look like a new object's.
  stage.backdrop = cv::Scalar::all(200);
  box = {{60, 30, 30, 44}, {20, 20, 120}};
  for (const int post : {50, 90}) stage.backdrop(cv::Rect(post, 40, 10, 26)) = cv::Scalar::all(20);
  show(5, {box});
  EXPECT_EQ(cv::countNonZero(show(30)), 0);
}

TEST_F(Scenes, AStillObjectStaysForTheHoldAndNoLonger) {
  subtractor.set_hold(100);
  show(20);
  EXPECT_GT(overlap(show(99, {box}), box.place), 0.88);
  EXPECT_LT(distance(background(), stage.backdrop), 2.5);
  EXPECT_EQ(cv::countNonZero(show(3, {box})), 0);
  show(20, {box});
  EXPECT_EQ(cv::countNonZero(show(5)), 0) << "taking it away leaves no ghost";
}

TEST_F(Scenes, BlackFramesAreReportedOnceAndOutlived) {
  show(40);
  const cv::Mat black = cv::Mat::zeros(stage.backdrop.size(), CV_8UC3);
  for (int t = 0; t < 200; ++t) EXPECT_EQ(cv::countNonZero(show(black)), 0) << t;
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.88);
  EXPECT_THAT(changes_began, ElementsAre(40));
}

TEST_F(Scenes, AStreamMayStartBlack) {
  for (int t = 0; t < 20; ++t) show(cv::Mat::zeros(stage.backdrop.size(), CV_8UC3));
  EXPECT_EQ(cv::countNonZero(show(40)), 0);
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.88);
  EXPECT_THAT(changes_began, ElementsAre(20));
}

TEST_F(Scenes, AnotherViewIsReportedAndLearned) {
  show(40);
  stage.backdrop = texture(stage.backdrop.size(), 2);
  EXPECT_EQ(cv::countNonZero(show(35)), 0);
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.88);
  EXPECT_THAT(changes_began, ElementsAre(40));
}

TEST_F(Scenes, ANudgedCameraIsFollowedAndThenReported) {
  show(40);
  stage.shift = {7, -4};
  for (int t = 0; t < 70; ++t) EXPECT_EQ(cv::countNonZero(show(1)), 0) << t;
  EXPECT_GT(overlap(show(1, {box}), box.place + cv::Point(7, -4)), 0.85);
  EXPECT_THAT(changes_began, ElementsAre(40));
}

TEST_F(Scenes, ALargeObjectIsNoSceneChange) {
  show(40);
  box.place = {0, 0, 90, 120};
  EXPECT_GT(overlap(show(60, {box}), box.place), 0.95);
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Scenes, AShakingCameraIsSteadied) {
  show(1);
  for (int t = 0; t < 80; ++t) {
    stage.shift = {stage.random.uniform(-8.0, 8.0), stage.random.uniform(-8.0, 8.0)};
    if (t < 40) {
      EXPECT_LT(cv::countNonZero(show(1)), 50) << t;
    } else {
      EXPECT_GT(overlap(show(1, {box}), box.place + cv::Point(stage.shift)), 0.82) << t;
    }
  }
  EXPECT_THAT(changes_began, IsEmpty());
}

TEST_F(Scenes, AShakeIsFollowedBesideAnIgnoredClockAndAPixelThatIsNotANumber) {
  const cv::Rect clock(20, 20, 40, 20);
  cv::Mat ignored = cv::Mat::zeros(stage.backdrop.size(), CV_8U);
  ignored(clock) = 1;
  subtractor.set_ignore_mask(ignored);
  for (std::uint64_t t = 0; t < 60; ++t) {
    if (t > 0) stage.shift = {stage.random.uniform(-8.0, 8.0), stage.random.uniform(-8.0, 8.0)};
    const cv::Mat frame = stage.film();
    if (t > 0) texture(clock.size(), t + 5).copyTo(frame(clock));
    cv::Mat3f floats;
    frame.convertTo(floats, CV_32F);
    if (t > 0) floats(90, 90)[1] = std::numeric_limits<float>::quiet_NaN();
    EXPECT_EQ(cv::countNonZero(show(floats)(cv::Rect(5, 5, 110, 100))), 0) << t;
  }
}

TEST_F(Scenes, AShakeAlongTheMainEdgesIsFollowed) {
  stage.backdrop = texture({160, 120}, 5, 4);
  cv::repeat(texture({110, 1}, 6, 4), 120, 1, stage.backdrop.colRange(0, 110));
  show(10);
  for (const double down : {6, -8, 10, -6, 8, -10, 12, -12}) {
    stage.shift = {0, down};
    EXPECT_LT(cv::countNonZero(show(1)), 50) << down;
  }
}

TEST_F(Scenes, SwayingLeavesAreBackground) {
  const cv::Mat leaves = texture({100, 60}, 3, 4);
  const auto sway = [&](int t) {
    leaves(cv::Rect(20 + cvRound(5 * std::sin(0.7 * t)), 0, 60, 60)).copyTo(stage.backdrop(cv::Rect(40, 10, 60, 60)));
  };
  for (int t = 0; t < 130; ++t) {
    sway(t);
    const cv::Mat mask = show(1, t < 120 ? std::vector<Prop>{} : std::vector{box});
    if (t >= 120) {
      EXPECT_GT(overlap(mask, box.place), 0.8) << t;
    }
  }
}

TEST_F(Scenes, AShadowBesideAnObjectIsLeftOutUnlessWanted) {
  const cv::Rect shadow(85, 68, 55, 12);
  for (const bool drop : {true, false}) {
    subtractor = BackgroundSubtractor({.drop_shadows = drop});
    stage.set_light(1);
    show(30);
    stage.light(shadow) = cv::Scalar::all(0.5);
    const cv::Mat mask = show(1, {box});
    EXPECT_GT(cv::countNonZero(mask(box.place)), 0.9 * box.place.area());
    EXPECT_NEAR(cv::mean(mask(shadow))[0] / 255, drop ? 0 : 1, 0.2);
  }
}

TEST_F(Scenes, AWideGreyObjectOnGreyIsNoShadow) {
  stage.backdrop = cv::Scalar::all(150);
  show(30);
  box = {{40, 50, 70, 20}, cv::Scalar::all(80)};
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.9);
}

}  // namespace reprocs::video::testing
