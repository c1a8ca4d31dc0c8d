#ifdef REPROCS_WITH_VIDEO

#include <array>
#include <cstdint>
#include <thread>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "command.hpp"

namespace reprocs::video::testing {

class VideoInput : public VideoCommand {
 protected:
  /// One channel of each frame, times 4 if 16 bits deep.
  [[nodiscard]] std::vector<cv::Mat> grey_frames(int depth) const {
    std::vector<cv::Mat> result;
    for (const cv::Mat& frame : frames) {
      cv::extractChannel(frame, result.emplace_back(), 0);
      result.back().convertTo(result.back(), depth, depth == CV_8U ? 1 : 4);
    }
    return result;
  }

  /// Those as an uncompressed video.
  [[nodiscard]] std::string grey_video(int depth) const {
    std::string bytes = concat("YUV4MPEG2 W97 H65 F25:1 Ip Cmono", depth == CV_8U ? "" : "16", '\n');
    for (const cv::Mat& frame : grey_frames(depth)) bytes += "FRAME\n" + std::string(frame.datastart, frame.dataend);
    return bytes;
  }

  void expect_twelve_masks() const {
    ASSERT_TRUE(std::filesystem::exists(path("out/12.png"))) << get("errors");
    EXPECT_GT(overlap(picture("out/12.png"), {55, 10, 20, 40}), 0.8);
    EXPECT_FALSE(std::filesystem::exists(path("out/13.png")));
  }
};

/// Answers one request, on a loopback port of its own.
class OneAnswer {
 public:
  explicit OneAnswer(const std::string& status, const std::string& body) {
    place_.sin_family = AF_INET;
    place_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof place_;
    auto* address = reinterpret_cast<sockaddr*>(&place_);
    EXPECT_TRUE(bind(listener_, address, size) == 0 && listen(listener_, 1) == 0 &&
                getsockname(listener_, address, &size) == 0);
    thread_ = std::jthread(
        [this, answer = concat("HTTP/1.0 ", status, "\r\nContent-Length: ", body.size(), "\r\n\r\n", body)] {
          const int client = accept(listener_, nullptr, nullptr);
          if (client < 0) return;
          std::array<char, 4096> request{};
          EXPECT_GT(recv(client, request.data(), request.size(), 0), 0);
          send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
          close(client);
        });
  }
  ~OneAnswer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  [[nodiscard]] std::string host() const { return concat("127.0.0.1:", ntohs(place_.sin_port)); }

 private:
  int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in place_{};
  std::jthread thread_;
};

TEST_F(VideoInput, GoesOnPastDamagedFramesAndKeepsTheNumbers) {
  {
    cv::VideoWriter writer(path("v.avi"), cv::CAP_FFMPEG, cv::VideoWriter::fourcc('M', 'J', 'P', 'G'), 25, {96, 64});
    for (const cv::Mat& frame : frames) writer.write(frame(cv::Rect(0, 0, 96, 64)).clone());
  }
  std::string bytes = get("v.avi");
  std::size_t start = bytes.find("movi");
  for (int number = 1; number <= 9; ++number) {
    start = bytes.find("\xFF\xD8\xFF", start + 1);
    const std::size_t length = bytes.find("\xFF\xD9", start) - start;
    if (number >= 8) bytes.replace(start, length, length, '\0');
  }
  put("v.avi", bytes);
  ASSERT_EQ(run("v.avi --mask out/%d.png --objects o.jsonl"), 0);
  EXPECT_THAT(get("errors"), ::testing::AllOf(HasSubstr("lost 2 frames"), HasSubstr("from frame 8")));
  expect_twelve_masks();
  EXPECT_THAT(get("o.jsonl"), ::testing::AllOf(HasSubstr("\"row\":9,"), ::testing::Not(HasSubstr("\"row\":8,"))));
}

TEST_F(VideoInput, ADeepVideoIsReadWholeOrRefused) {
  put("v.y4m", grey_video(CV_16U));
  if constexpr (CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR < 7) {
    expect_failure(1, "v.y4m --mask out/%d.png", "16-bit");
  } else {
    EXPECT_EQ(run("v.y4m --mask out/%d.png --background out/b%d.png"), 0);
    expect_twelve_masks();
    EXPECT_LT(distance(picture("out/b1.png"), grey_frames(CV_16U)[0]), 1);
  }
}

TEST_F(VideoInput, EachPageOfATiffIsAFrame) {
  cv::imwrite(path("stack.TIF"), grey_frames(CV_16U));
  EXPECT_EQ(run("stack.TIF --mask out/%d.png"), 0);
  expect_twelve_masks();
  std::filesystem::rename(path("stack.TIF"), path("in/a.tiff"));
  ASSERT_EQ(run("in --frames 12 --objects o.jsonl"), 0) << "in a folder too, where the other images would not match";
  EXPECT_EQ(cli::testing::lines_of(get("o.jsonl")).size(), 12U);
}

TEST_F(VideoInput, ADashIsStandardInput) {
  put("v.y4m", grey_video(CV_8U));
  EXPECT_EQ(run("- --mask out/%d.png", "cat v.y4m | "), 0);
  expect_twelve_masks();
}

TEST_F(VideoInput, AnAddressIsOpenedAndItsPasswordsAreNeverShown) {
  for (const bool found : {true, false}) {
    const OneAnswer server(found ? "200 OK" : "404 Not Found", found ? grey_video(CV_8U) : "");
    const std::string address = concat("'http://viewer:secret@", server.host(), "/v%20.y4m?password=secret'");
    EXPECT_EQ(run(address + " --mask out/%d.png", "no_proxy=127.0.0.1 "), found ? 0 : 1);
    expect_twelve_masks();
    EXPECT_THAT(get("errors"), ::testing::Not(HasSubstr("secret")));
    EXPECT_THAT(get("errors"), HasSubstr(found ? "12 frames" : server.host()));
  }
}

}  // namespace reprocs::video::testing

#endif
