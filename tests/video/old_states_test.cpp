// States that release 0.1 saved, each cut at an awkward moment, must open whole and go on.
#include <fstream>
#include <string>

#include <gmock/gmock.h>

#include "stage.hpp"

namespace reprocs::video::testing {

class OldStates : public Filming {
 protected:
  OldStates() {
    stage = Stage({48, 36});
    box.place = {16, 8, 12, 18};
  }

  void open(const std::string& name) {
    std::ifstream file(REPROCS_SOURCE_DIR "/tests/io/samples/v1-video-" + name, std::ios::binary);
    subtractor = load<BackgroundSubtractor>(file);
  }
};

TEST_F(OldStates, CutInTheWarmUp) {
  open("warm-up");
  EXPECT_EQ(subtractor.frames(), 5);
  EXPECT_EQ(subtractor.options().sensitivity, 1.2);
  EXPECT_EQ(subtractor.options().hold, 60);
  EXPECT_EQ(subtractor.tracker().rank(), 2);
  const Prop in_ignored_corner{{40, 0, 8, 8}};
  EXPECT_GT(overlap(show(1, {box, in_ignored_corner}), box.place), 0.8);
  EXPECT_EQ(cv::countNonZero(show(40)), 0);
}

TEST_F(OldStates, ATrackerThatWasSavedAlone) {
  std::ifstream file(REPROCS_SOURCE_DIR "/tests/io/samples/v1-video-tracker", std::ios::binary);
  const auto tracker = load<VideoTracker>(file);
  EXPECT_EQ(tracker.frames(), 5);
  open("warm-up");
  EXPECT_EQ(tracker.model().mean, subtractor.tracker().model().mean);
}

TEST_F(OldStates, CutHalfwayThroughAHold) {
  open("holding");
  EXPECT_EQ(subtractor.frames(), 60);
  EXPECT_EQ(subtractor.white(), 4095);
  for (int t = 0; t < 25; ++t) {
    cv::Mat frame;
    stage.film({box}).convertTo(frame, CV_16U, 16);
    const cv::Mat mask = show(frame);
    if (t < 19) {
      EXPECT_GT(overlap(mask, box.place), 0.8) << t;
    } else if (t > 21) {
      EXPECT_EQ(cv::countNonZero(mask), 0) << t;
    }
  }
}

TEST_F(OldStates, CutWhileASceneChangeIsInDoubt) {
  open("changing");
  EXPECT_EQ(subtractor.frames(), 55);
  stage.backdrop = texture(stage.backdrop.size(), 2);
  EXPECT_EQ(cv::countNonZero(show(16)), 0);
  EXPECT_THAT(changes_began, ::testing::ElementsAre(40));
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.8);
}

TEST_F(OldStates, CutInTheUpdateAfterASceneChange) {
  open("changed");
  EXPECT_EQ(subtractor.frames(), 70);
  EXPECT_EQ(subtractor.tracker().phase(), Phase::updating);
  stage.backdrop = texture(stage.backdrop.size(), 2);
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.8);
  EXPECT_EQ(cv::countNonZero(show(40)), 0);
  EXPECT_THAT(changes_began, ::testing::IsEmpty());
}

}  // namespace reprocs::video::testing
