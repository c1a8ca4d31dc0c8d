#include <fstream>

#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

std::string small_state() {
  Norst<float> tracker(6, {.rank = 2, .train = 12, .window = 8});
  run(tracker, steady_stream(1, 6, 2, 30).low_rank);
  return saved(tracker);
}

TEST(Checkpoint, TheChecksumIsCrc32) {
  EXPECT_EQ(detail::crc32("123456789"), 0xcbf43926U);
  EXPECT_EQ(detail::crc32("lazy dog", detail::crc32("The quick brown fox jumps over the ")), 0x414fa339U);
}

TEST(Checkpoint, EveryCutAndEveryFlippedByteIsRefused) {
  const std::string bytes = small_state();
  for (std::size_t position = 0; position < bytes.size(); ++position) {
    EXPECT_THAT([&] { loaded<Norst<float>>(bytes.substr(0, position)); }, throws_saying<InvalidState>("cut short"));
    std::string damaged = bytes;
    damaged[position] = static_cast<char>(damaged[position] ^ 0x40);
    EXPECT_THROW(loaded<Norst<float>>(damaged), InvalidState) << position;
  }
}

TEST(Checkpoint, TheKindCanBeReadAlone) {
  std::istringstream stream(small_state());
  EXPECT_EQ(saved_kind(stream), "float l1/projected-energy/rank-svd/training");
}

TEST(Checkpoint, AnotherKindOrVersionIsNamed) {
  std::string bytes = small_state();
  EXPECT_THAT([&] { loaded<Norst<double>>(bytes); },
              throws_saying<InvalidState>("holds \"float l1/projected-energy/rank-svd/training\""));
  EXPECT_THROW(loaded<Adaptive<float>>(bytes), InvalidState);
  EXPECT_THAT([] { loaded<Norst<float>>("time,pump,valve\n"); },
              throws_saying<InvalidState>("not a saved reprocs state"));
  bytes[8] = 3;
  EXPECT_THAT([&] { loaded<Norst<float>>(bytes); },
              throws_saying<InvalidState>("format version 3, from a later release"));
}

struct Before {
  int dropped = 1;
  std::vector<std::optional<std::string>> words{"a", std::nullopt};
  static std::string kind() { return "evolving"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("dropped", dropped);
    archive("words", words);
  }
};

struct After {
  std::vector<std::optional<std::string>> words;
  double added = 7;
  static std::string kind() { return "evolving"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("added", added);
    archive("words", words);
  }
};

TEST(Checkpoint, AnAbsentFieldKeepsItsDefaultAndAnUnknownOneIsSkipped) {
  const auto after = loaded<After>(saved(Before{}));
  EXPECT_EQ(after.added, 7);
  EXPECT_EQ(after.words, Before{}.words);
}

TEST(Checkpoint, AFieldIsItsNameItsLengthAndItsBytes) {
  using namespace std::string_literals;
  EXPECT_EQ(detail::encoded(Before{.dropped = 258, .words = {}}),
            "\7dropped\4\0\0\0\0\0\0\0\2\1\0\0\5words\0\0\0\0\0\0\0\0"s);
}

TEST(Checkpoint, SizesThatTheBytesDoNotBackAreRefused) {
  const std::string huge = detail::encoded(std::vector<Index>{Index{1} << 30U, Index{1} << 30U});
  Matrix<double> matrix;
  EXPECT_THROW(detail::Reader::decode(huge, matrix), InvalidState);
  detail::Fields tracker;
  tracker.set("model", detail::Fields().set("basis", Matrix<double>((Index{1} << 31U) - 1, 0)));
  Adaptive<double> target;
  EXPECT_THROW(detail::Reader::decode(tracker.bytes, target), InvalidState);
}

TEST(Checkpoint, StatesCanFollowOneAnotherInAStream) {
  std::istringstream stream(small_state() + saved(Adaptive<double>(3)));
  EXPECT_EQ(load<Norst<float>>(stream).channels(), 6);
  EXPECT_EQ(load<Adaptive<double>>(stream).channels(), 3);
}

TEST(Checkpoint, AFailedWriteIsReported) {
  std::ofstream closed;
  EXPECT_THROW(save(Adaptive<double>(3), closed), std::ios_base::failure);
}

}  // namespace
}  // namespace reprocs::test
