// The parts of MOG2's behaviour that programs rely on.
#include <cstdio>
#include <string>

#include <gmock/gmock.h>

#include "stage.hpp"

namespace reprocs::video::testing {

using DropIn = Filming;

TEST_F(DropIn, AFrameOfAnotherSizeOrTypeStartsAfresh) {
  show(10);
  stage = Stage({200, 100}, 2);
  EXPECT_TRUE(identical(show(1), cv::Mat::zeros(100, 200, CV_8U)));
  EXPECT_GT(overlap(show(1, {box}), box.place), 0.88);
  cv::Mat grey;
  cv::extractChannel(stage.film(), grey, 0);
  EXPECT_EQ(cv::countNonZero(show(grey, 0)), 0);
  EXPECT_LT(distance(background(), grey), 0.5);
  EXPECT_EQ(subtractor.frames(), 13);
}

TEST_F(DropIn, OpenCvSavesAndReadsTheOptions) {
  const VideoOptions options{1.5, 77, 2, 5000, false, false, 1023, true};
  const std::string path = cv::tempfile(".yml");
  const cv::Ptr<cv::Algorithm> algorithm = create_background_subtractor(options);
  algorithm->save(path);
  subtractor.read(cv::FileStorage(path, cv::FileStorage::READ).getFirstTopLevelNode());
  const VideoOptions& found = subtractor.options();
  std::remove(path.c_str());
  EXPECT_EQ(found.sensitivity, 1.5);
  EXPECT_THAT((std::vector{found.hold, found.rank, found.max_cells}), ::testing::ElementsAre(77, 2, 5000));
  EXPECT_TRUE(!found.stabilize && !found.drop_shadows && found.mark_shadows);
  EXPECT_EQ(found.white, 1023);
}

TEST_F(DropIn, ReadingBadOptionsChangesNothing) {
  const auto read = [this](const std::string& name, const std::string& fields) {
    const cv::FileStorage storage(R"({"name": ")" + name + "\", " + fields + "}",
                                  cv::FileStorage::READ | cv::FileStorage::MEMORY);
    subtractor.read(storage.root());
  };
  read(subtractor.getDefaultName(), R"("hold": 9)");
  EXPECT_THROW(read("BackgroundSubtractor.MOG2", R"("history": 500)"), InvalidInput);
  EXPECT_THROW(read(subtractor.getDefaultName(), R"("hold": 5, "rank": 99)"), InvalidOption);
  EXPECT_THROW(read(subtractor.getDefaultName(), R"("hold": "long")"), InvalidOption);
  EXPECT_EQ(subtractor.options().hold, 9);
  EXPECT_FALSE(subtractor.options().white);
}

TEST_F(DropIn, ShadowsCanBeMarkedWithoutChangingTheObjects) {
  const cv::Rect shadow(85, 68, 55, 12);
  stage.set_light(1);
  show(30);
  stage.light(shadow) = cv::Scalar::all(0.5);
  const cv::Mat frame = stage.film({box});
  const cv::Mat plain = show(frame, 0);
  subtractor.set_mark_shadows(true);
  const cv::Mat marked = show(frame, 0);
  EXPECT_TRUE(identical(marked == 255, plain));
  EXPECT_GT(overlap(marked == 127, shadow), 0.8);
}

TEST_F(DropIn, TheMaskMayOverwriteAGreyFrame) {
  cv::Mat image;
  for (int t = 0; t < 10; ++t) {
    cv::extractChannel(stage.film(t < 9 ? std::vector<Prop>{} : std::vector{box}), image, 0);
    subtractor.apply(image, image);
  }
  EXPECT_GT(overlap(image, box.place), 0.88);
}

}  // namespace reprocs::video::testing
