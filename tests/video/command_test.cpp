#ifdef REPROCS_WITH_VIDEO

#include "command.hpp"

#include <nlohmann/json.hpp>

#include "examples/cli/staged_file.hpp"

namespace reprocs::video::testing {

TEST_F(VideoCommand, ReadsAFolderInNaturalOrderAndSkipsWhatIsNoImage) {
  put("in/notes.txt", "not a frame");
  std::filesystem::rename(path("in/f10.png"), path("in/f010.png"));
  ASSERT_EQ(run("in --mask out/%03d.png --foreground out/f%d.png --background out/b%d.png --preview out/p%d.png"), 0);
  EXPECT_THAT(get("errors"),
              ::testing::AllOf(HasSubstr("notes.txt"), HasSubstr("12 frames of 97x65"), HasSubstr("frames/s")));
  for (std::size_t t = 0; t < 12; ++t) EXPECT_TRUE(alike(picture(cv::format("out/%03zu.png", t + 1)), masks[t])) << t;
  const cv::Mat mask = picture("out/012.png");
  EXPECT_GT(overlap(mask, {55, 10, 20, 40}), 0.85);
  cv::Mat objects;
  frames[11].copyTo(objects, mask);
  EXPECT_TRUE(identical(picture("out/f12.png"), objects));
  EXPECT_LT(distance(picture("out/b12.png"), frames[0]), 3);
  cv::Mat preview;
  cv::cvtColor(mask, preview, cv::COLOR_GRAY2BGR);
  cv::hconcat(std::vector{frames[11], picture("out/b12.png"), preview}, preview);
  EXPECT_TRUE(identical(picture("out/p12.png"), preview));
}

TEST_F(VideoCommand, WritesVideosAndReadsThemBack) {
  ASSERT_EQ(run("in/f%d.png --mask m.avi --preview p.mp4 --background b.mkv --foreground f.avi --threads 1"), 0)
      << get("errors");
  for (const char* name : {"m.avi", "p.mp4", "b.mkv", "f.avi"}) ASSERT_EQ(frames_of(name).size(), 12U) << name;
  cv::Mat mask;
  cv::extractChannel(frames_of("m.avi")[11], mask, 0);
  EXPECT_TRUE(alike(mask(cv::Rect(0, 0, 97, 65)), masks[11]));
  ASSERT_EQ(run("p.mp4 --frames 7 --mask out/%d.png"), 0);
  EXPECT_EQ(picture("out/7.png").size(), cv::Size(292, 66));
  EXPECT_FALSE(std::filesystem::exists(path("out/8.png")));
}

TEST_F(VideoCommand, ResumesFromItsState) {
  ASSERT_EQ(run("in --frames 8 --state s"), 0);
  for (int number = 1; number <= 8; ++number) std::filesystem::remove(path(concat("in/f", number, ".png")));
  ASSERT_EQ(run("in --state s --mask out/%d.png"), 0);
  EXPECT_TRUE(alike(picture("out/9.png"), masks[8]));
  EXPECT_TRUE(alike(picture("out/12.png"), masks[11]));
  expect_failure(2, "in --state s --rank 2", "--rank");
  put("s", get("s").substr(0, 999));
  expect_failure(1, "in --state s", "cannot resume from s");
  EXPECT_EQ(get("s").size(), 999U);
}

TEST_F(VideoCommand, ReportsASceneChangeAndHonoursTheIgnoreMask) {
  for (int number = 13; number < 50; ++number) cv::imwrite(path(concat("in/f", number, ".png")), 0 * frames[0]);
  cv::Mat ignored = cv::Mat::zeros(65, 97, CV_8U);
  ignored.rowRange(0, 30) = 255;
  cv::imwrite(path("ignore.png"), ignored);
  ASSERT_EQ(run("in --events e.jsonl --ignore ignore.png --mask out/%d.png"), 0);
  EXPECT_EQ(get("e.jsonl"), "{\"row\":41,\"type\":\"subspace_change\",\"began\":12}\n");
  EXPECT_GT(overlap(picture("out/12.png"), {55, 30, 20, 20}), 0.8);
}

TEST_F(VideoCommand, WritesEachFramesObjectsAndMarksShadowsApart) {
  const cv::Rect shadow(44, 40, 40, 10);
  cv::Mat frame = frames[0].clone();
  for (const cv::Rect& place : {cv::Rect(24, 10, 20, 40), cv::Rect(4, 4, 10, 8)}) frame(place) = Prop{}.colour;
  frame(shadow) /= 2;
  cv::imwrite(path("in/f13.png"), frame);
  ASSERT_EQ(run("in --objects o.jsonl --mark-shadows --mask out/%d.png"), 0);
  EXPECT_GT(overlap(picture("out/13.png") == 127, shadow), 0.7);
  const std::vector<std::string> lines = cli::testing::lines_of(get("o.jsonl"));
  ASSERT_EQ(lines.size(), 13U);
  EXPECT_EQ(lines[0], R"({"row":0,"objects":[]})");
  const nlohmann::json objects = nlohmann::json::parse(lines[12])["objects"];
  ASSERT_EQ(objects.size(), 2U);
  EXPECT_NEAR(objects[0]["area"].get<int>(), 800, 30);
  EXPECT_EQ(objects[1].dump(), R"({"area":76,"box":[4,4,10,8],"centre":[8.5,7.5]})");
}

TEST_F(VideoCommand, AStateIsNotSharedAndNotLostToAnotherSize) {
  ASSERT_EQ(run("in --state s"), 0);
  const std::string before = get("s");
  cv::imwrite(path("out/1.png"), frames[0].rowRange(0, 40));
  expect_failure(1, "out --state s", "learned from 97x65");
  const cli::StateLock held(path("s"));
  expect_failure(1, "in --state s", "in use");
  EXPECT_TRUE(get("s") == before);
}

TEST_F(VideoCommand, NamesBadInputAndReplacesNothing) {
  put("m.avi", "earlier");
  put("text.mp4", "not a video");
  expect_failure(1, "absent.avi --mask m.avi", "cannot read absent.avi");
  expect_failure(1, "text.mp4 --mask m.avi", "cannot decode text.mp4");
  expect_failure(1, "out --mask m.avi", "no images");
  cv::imwrite(path("in/f9.png"), frames[0].rowRange(0, 40));
  expect_failure(1, "in --mask m.avi", "f9.png: the frame is 97x40");
  put("in/f9.png", "");
  expect_failure(1, "in --mask m.avi", "f9.png");
  EXPECT_EQ(get("m.avi"), "earlier");
  EXPECT_THAT(files(), ::testing::ElementsAre("errors", "in", "m.avi", "out", "text.mp4"));
}

TEST_F(VideoCommand, NamesBadOutputs) {
  expect_failure(1, "in --mask absent/%d.png", "cannot write absent/1.png");
  expect_failure(1, "in --mask absent/m.avi", "cannot write absent/m.avi");
  expect_failure(1, "in --mask out/%d.ppm", "try .png");
  expect_failure(2, "in --mask m.png", "pattern of images");
  expect_failure(2, "in --mask out/%s%n.png", "pattern of images");
  expect_failure(2, "in --mask out/../in/f%d.png", "would overwrite the input");
  expect_failure(2, "in --events in/f3.png", "would overwrite the input");
  expect_failure(2, "in --mask a.avi --preview a.avi", "both write");
  expect_failure(2, "in --sensitivity 0", "sensitivity is 0");
  EXPECT_TRUE(identical(picture("in/f3.png"), frames[2]));
}

TEST_F(VideoCommand, AFullDiskIsAnError) {
  for (const std::string name : {"p.avi", "p.mkv", "p.mp4", "out/%d.png"}) {
    EXPECT_EQ(run("in --preview " + name, "ulimit -f 8 && "), 1) << name;
    EXPECT_THAT(get("errors"), HasSubstr("cannot write"));
  }
  EXPECT_THAT(files(), ::testing::ElementsAre("errors", "in", "out"));
}

}  // namespace reprocs::video::testing

#endif
