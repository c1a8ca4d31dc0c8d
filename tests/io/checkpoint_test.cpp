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
  bytes[8] = 2;
  EXPECT_THAT([&] { loaded<Norst<float>>(bytes); }, throws_saying<InvalidState>("format version 2"));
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
