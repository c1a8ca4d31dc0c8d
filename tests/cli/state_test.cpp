#include <algorithm>

#include "plant.hpp"
#include "tests/support/samples.hpp"

namespace reprocs::cli::testing {
namespace {

class StateFile : public Plant {
 protected:
  /// Tracks some rows of the plant as a file of their own.
  std::string track_part(Index first, Index end, const std::string& arguments) {
    put("part.csv", header() + csv(first, end));
    return track("part.csv --state model " + arguments);
  }
};

TEST_F(StateFile, ARunCutAnywhereGoesOnAsIfWhole) {
  for (const std::string method : {"", "--method norst --rank 3 --train 100 --threshold 2 --float32"}) {
    const std::string events =
        track("plant.csv --state whole --cleaned c.npy --filled f.npy --scores a.npy --events - " + method);
    for (const Index cut : {Index{60}, Index{313}, fault_row + 2}) {
      SCOPED_TRACE(method + " cut at " + std::to_string(cut));
      track_part(0, cut, "--basis b.npy " + method);
      const std::string later = track_part(cut, rows, "--cleaned c2.npy --filled f2.npy --scores a2.npy --events -");
      for (const std::string name : {"c", "f", "a"}) {
        const Matrix<double> unbroken = load(name + ".npy").values.bottomRows(rows - cut);
        EXPECT_TRUE(::testing::Value(load(name + "2.npy").values, SameAs(unbroken))) << name;
      }
      EXPECT_THAT(later, HasSubstr("fault_began"));
      EXPECT_THAT(events, ::testing::EndsWith(later));
      std::filesystem::remove(path("model"));
    }
    std::filesystem::remove(path("whole"));
  }
}

TEST_F(StateFile, TheStoredSampleResumes) {
  order.resize(12);
  const auto make = [this] {
    track_part(0, 300, "--float32 --filled f.npy --scores a.npy");
    return get("model");
  };
  for (const std::string& bytes : test::stored_samples("command", make)) {
    put("model", bytes);
    EXPECT_THAT(digest(track_part(300, 450, "--events - --scores a.npy")), ElementsAre("400 outlier pump7"));
    Index worst = 0;
    load("a.npy").values.col(0).maxCoeff(&worst);
    EXPECT_EQ(300 + worst, spike_row);
  }
}

TEST_F(StateFile, ColumnsAreMatchedByName) {
  track_part(0, 300, "");
  std::reverse(order.begin(), order.end());
  std::erase(order, 20);
  const std::string events = track_part(300, 450, "--events - --low-rank l.npy");
  EXPECT_THAT(digest(events), ElementsAre("400 outlier pump7"));
  EXPECT_LT((load("l.npy").values - truth(Eigen::seqN(300, 150), order)).cwiseAbs().maxCoeff(), 5 * noise);
}

TEST_F(StateFile, ALaterRunMayAskForOtherOutputs) {
  track_part(0, 450, "--basis b.npy");
  EXPECT_THAT(track_part(450, rows, "--filled f.npy --scores a.npy --events -"), HasSubstr("\"began\":500"));
  EXPECT_NEAR(load("f.npy").values(gap_row - 450, 11), truth(gap_row, 11), 5 * noise);
}

TEST_F(StateFile, ANewColumnPassesThrough) {
  order.pop_back();
  track_part(0, 300, "");
  order.insert(order.begin(), 23);
  put("part.csv", header() + csv(300, 310));
  EXPECT_THAT(run("track part.csv --state model --sparse s.csv").err, HasSubstr("does not track: \"pump23\""));
  EXPECT_EQ(load("s.csv").values(0, 0), observed(300, 23));
}

TEST_F(StateFile, AMismatchIsRefusedAndTheStateKept) {
  track_part(0, 300, "--sensitivity 1.2");
  const std::string saved = get("model");
  put("other.csv", "a,b\n1,2\n");
  put("narrow.csv", "1,2\n");
  EXPECT_THAT(run("track other.csv --state model").err, HasSubstr("another table"));
  EXPECT_THAT(run("track narrow.csv --state model").err, HasSubstr("2 channels, but the saved state has 24"));
  for (const std::string option : {"--method norst", "--float32", "--sensitivity 2", "--rank 3"}) {
    const Outcome outcome = run("track part.csv --state model " + option);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("cannot go on with " + option));
  }
  EXPECT_EQ(get("model"), saved);
  track_part(300, 310, "--method adaptive --sensitivity 1.20 --threads 2");
}

TEST_F(StateFile, ADamagedStateIsRefusedAndKept) {
  track_part(0, 300, "");
  const std::string saved = get("model");
  std::string flipped = saved;
  flipped[saved.size() - 100] ^= 1;
  for (const std::string& damaged : {saved.substr(0, saved.size() / 2), flipped, get("plant.csv"), std::string()}) {
    put("model", damaged);
    const Outcome outcome = run("track part.csv --state model");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot resume from model"));
    EXPECT_EQ(get("model"), damaged);
  }
}

TEST_F(StateFile, AFullDiskKeepsTheOldStateAndOutputs) {
  track_part(0, 300, "--scores a.csv");
  const std::string before = get("model") + get("a.csv");
  put("part.csv", header() + csv(300, 310));
  const Outcome outcome = Process(path("."), "track part.csv --state model --scores a.csv", 5000).wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write model"));
  EXPECT_EQ(get("model") + get("a.csv"), before);
}

TEST_F(StateFile, AFrozenRunJudgesARecordingOfItsOwnAndLeavesTheState) {
  track_part(0, fault_row + 20, "--basis before.npy");  // The fault is open.
  const std::string saved = get("model");
  const std::string events = track_part(spike_row - 50, spike_row + 50, "--freeze --basis after.npy --events -");
  EXPECT_THAT(digest(events), ::testing::Contains("50 outlier pump7"));
  EXPECT_THAT(events, ::testing::Not(HasSubstr("pump3")));
  EXPECT_EQ(get("after.npy"), get("before.npy"));
  EXPECT_EQ(get("model"), saved);
}

TEST_F(StateFile, AFrozenRunNeedsATrainedState) {
  track_part(0, 50, "");
  const Outcome outcome = run("track part.csv --state model --freeze");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no trained score"));
}

TEST_F(StateFile, AnOfflineRunTrainsTheStreamingFillerToo) {
  track_part(0, gap_row - 5, "--offline --basis b.npy");
  track_part(gap_row - 5, rows, "--freeze --filled f.npy --cleaned c.npy --uncertainty u.npy");
  EXPECT_NEAR(load("f.npy").values(5, 11), truth(gap_row, 11), 5 * noise);
  EXPECT_EQ(load("c.npy").values(5, 11), load("f.npy").values(5, 11));
  EXPECT_EQ((load("u.npy").values.array() != 0).count(), 1);
  EXPECT_THAT(load("u.npy").values(5, 11), ::testing::AllOf(::testing::Gt(noise / 2), ::testing::Lt(5 * noise)));
}

}  // namespace
}  // namespace reprocs::cli::testing
