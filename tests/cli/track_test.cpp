#include "plant.hpp"

namespace reprocs::cli::testing {
namespace {

using Track = Plant;

TEST_F(Track, EveryOutputHasARowForEachInputRow) {
  for (const std::string mode : {"", "--offline", "--float32"}) {
    SCOPED_TRACE(mode);
    track("plant.csv --low-rank l.npy --sparse s.tsv --cleaned c.csv --filled f.npy --scores a.npy --basis b.npy " +
          mode);
    const Matrix<double> sparse = load("s.tsv").values;
    const Matrix<double> filled = load("f.npy").values;
    const Matrix<double> basis = load("b.npy").values;
    const double rounding = mode == "--float32" ? 1e-5 : 0;
    for (const std::string name : {"l.npy", "s.tsv", "c.csv", "f.npy", "a.npy"}) {
      ASSERT_EQ(load(name).values.rows(), rows) << name;
      EXPECT_TRUE(load(name).values.allFinite()) << name;  // The comparisons below pass over NaN.
    }
    EXPECT_LT((load("l.npy").values - truth).cwiseAbs().maxCoeff(), 5 * noise);
    EXPECT_LE((load("c.csv").values + sparse - observed).cwiseAbs().maxCoeff<Eigen::PropagateNumbers>(),
              rounding + 1e-12);
    EXPECT_LE((filled - observed).cwiseAbs().maxCoeff<Eigen::PropagateNumbers>(), rounding);
    EXPECT_NEAR(filled(gap_row, 11), truth(gap_row, 11), 5 * noise);
    EXPECT_NEAR(sparse(spike_row, 7), 10, 5 * noise);
    EXPECT_EQ((sparse.array() != 0).count(), 1 + fault_rows);
    EXPECT_GT(load("a.npy").values(spike_row), 2 * load("a.npy").values.topRows(spike_row).maxCoeff());
    ASSERT_EQ(basis.cols(), 3);
    EXPECT_LT((truth - truth * basis * basis.transpose()).norm(), noise * truth.norm());
  }
}

TEST_F(Track, OfflineFillsALateChannelButNotOneThatNeverHasAValue) {
  observed.col(5).head(350).setConstant(std::nan(""));
  observed.col(9).setConstant(std::nan(""));
  put("plant.csv", header() + csv(0, rows));
  EXPECT_THAT(run("track plant.csv --offline --filled f.csv").err, HasSubstr("array: \"pump9\"\n"));
  const Matrix<double> filled = load("f.csv").values;
  EXPECT_TRUE(filled.col(9).array().isNaN().all());
  EXPECT_NEAR(filled(300, 5), truth(300, 5), 20 * noise);
}

TEST_F(Track, EveryMethodFindsTheSpike) {
  for (const std::string method : {"norst", "reprocs", "reprocs-cpca", "s-reprocs"}) {
    for (const std::string mode : {"", " --offline", " --float32 --threads 2"}) {
      track(
          "plant.csv --rank 3 --train 50 --window 60 --steps 3 --threshold 2 --noise-bound 0.2 --sparse s.npy "
          "--method " +
          method + mode);
      const Matrix<double> sparse = load("s.npy").values;
      ASSERT_EQ(sparse.rows(), rows) << method << mode;
      EXPECT_NEAR(sparse(spike_row, 7), 10, 0.1) << method << mode;
    }
  }
}

TEST_F(Track, EventsTellASpikeFromAFaultAndIgnoreAGap) {
  std::vector<std::string> lines = lines_of(track("plant.csv --events -"));
  std::erase_if(lines, [](const std::string& line) { return line.find("incident_") != std::string::npos; });
  ASSERT_EQ(lines.size(), 3);
  const auto spike = nlohmann::json::parse(lines[0]);
  EXPECT_EQ(spike["row"], spike_row);
  EXPECT_EQ(spike["type"], "outlier");
  EXPECT_EQ(spike["timestamp"], stamp(spike_row));
  EXPECT_EQ(spike["count"], 1);
  EXPECT_EQ(spike["channels"][0]["name"], "pump7");
  EXPECT_EQ(spike["channels"][0]["value"], observed(spike_row, 7));
  EXPECT_NEAR(spike["channels"][0]["expected"], truth(spike_row, 7), 5 * noise);
  EXPECT_THAT(lines[1], AllOf(HasSubstr("\"fault_began\",\"began\":500"), HasSubstr("pump3")));
  EXPECT_THAT(lines[2], AllOf(HasSubstr("\"fault_ended\",\"began\":540"), HasSubstr("pump3")));
}

TEST_F(Track, AnIncidentBeginsAndEndsWithItsBlame) {
  std::vector<std::string> lines = lines_of(track("plant.csv --events -"));
  std::erase_if(lines, [](const std::string& line) { return line.find("incident_") == std::string::npos; });
  ASSERT_EQ(lines.size(), 2);
  const auto began = nlohmann::json::parse(lines[0]);
  const auto ended = nlohmann::json::parse(lines[1]);
  EXPECT_EQ(began["type"], "incident_began");
  EXPECT_NEAR(began["began"], fault_row, 2);
  EXPECT_EQ(ended["type"], "incident_ended");
  EXPECT_GE(ended["began"], fault_row + fault_rows);
  EXPECT_GE(ended["score"], began["score"]);
  EXPECT_EQ(ended["channels"][0]["name"], "pump3");
  EXPECT_GT(ended["channels"][0]["share"], 0.5);
}

TEST_F(Track, MoreSensitivityGivesMoreEvents) {
  EXPECT_GT(lines_of(track("plant.csv --sensitivity 2 --events -")).size(),
            lines_of(track("plant.csv --events -")).size());
}

TEST_F(Track, AChangeIsReportedOnceWithItsStart) {
  observed.bottomRows(400) += truth.bottomRows(400).rowwise().reverse() - truth.bottomRows(400);
  put("plant.csv", header() + csv(0, rows));
  std::vector<std::string> lines = lines_of(track("plant.csv --events -"));
  std::erase_if(lines, [](const std::string& line) { return line.find("subspace_change") == std::string::npos; });
  ASSERT_EQ(lines.size(), 1);
  EXPECT_NEAR(nlohmann::json::parse(lines[0])["began"], 300, 5);
}

TEST_F(Track, WithNoOutputItPrintsASummary) {
  const Outcome outcome = run("track plant.csv");
  EXPECT_THAT(outcome.out,
              AllOf(::testing::ContainsRegex("Rank +3\n"), ::testing::ContainsRegex("Gaps +1\n"),
                    ::testing::ContainsRegex("400 +2026-03-01 06:40"), ::testing::ContainsRegex("pump3 +40 ")));
  EXPECT_THAT(outcome.err, HasSubstr("700 rows of 24 channels"));
  EXPECT_THAT(track("plant.csv --basis b.csv"), IsEmpty());
  EXPECT_THAT(lines_of(get("b.csv"))[8], ::testing::StartsWith("pump7,"));
}

TEST_F(Track, ACappedRankNamesWhatCapsIt) {
  EXPECT_THAT(track("plant.csv --max-rank 2"), HasSubstr("limit of 2; --max-rank raises it"));
  EXPECT_THAT(track("plant.csv --columns pump8..pump13"), HasSubstr("limit of 2; with 6 channels"));
}

TEST_F(Track, TheHeaderTheTextAndTheDialectPassThrough) {
  const std::string text =
      "\xEF\xBB\xBFZeit;Druck ä;Notiz;温度\r\n10:00;1,5;\"a;b\";-2\r\n10:01;2,25;;3\r\n10:02;1;\"5\"\" pipe\";4\r\n";
  put("in.csv", text);
  EXPECT_EQ(track("in.csv --filled -"), text);
  track("in.csv --filled f.tsv --scores s.csv");
  EXPECT_EQ(lines_of(get("f.tsv"))[1], "10:00\t1,5\ta;b\t-2\r");
  EXPECT_EQ(lines_of(get("s.csv"))[0], "\xEF\xBB\xBFZeit;Notiz;score\r");
  put("in.txt", "1.5 2\n3 4.5\n2 1\n");
  track("in.txt --filled f.csv");
  EXPECT_EQ(get("f.csv"), "1.5,2\n3,4.5\n2,1\n");
}

TEST_F(Track, TextNeverBecomesAFormula) {
  put("in.csv", "note,=A1,@b,k\n=1+1,1,2,-3\n\" +cmd\",3,1,4\n-,2,5,+1\n");
  EXPECT_EQ(track("in.csv --drop k --filled -"), "note,'=A1,'@b,k\n'=1+1,1,2,-3\n' +cmd,3,1,4\n-,2,5,+1\n");
}

TEST_F(Track, TextComesOutAsItWentIn) {
  const std::string text =
      "unit,a,note\r\n  left,1,right  \r\n\"# 2 pump\",3,\"one\r\ntwo\nthree\rfour\"\r\nmain,2, \r\nmain,5,\" a,b "
      "\"\r\n";
  put("in.csv", text);
  EXPECT_EQ(track("in.csv --filled -"), text);
}

TEST_F(Track, NamesInAnyEncodingGiveValidJson) {
  put("plant.csv", header().replace(header().find("pump7"), 5, "\"d\xE9\"\"bit\"") + csv(0, rows));
  EXPECT_EQ(digest(track("plant.csv --events -")).at(0), "400 outlier d\uFFFD\"bit");
}

TEST_F(Track, AnArrayStreamsThroughAPipe) {
  track("plant.csv --filled f.npy");
  const std::string scores = track("- --scores -", get("f.npy"));
  EXPECT_EQ(std::ssize(lines_of(scores)), rows);
  EXPECT_EQ(scores, track("f.npy --scores -"));
  EXPECT_THAT(run("track - --scores -", get("f.npy").substr(0, 5000)).err, HasSubstr("cut short"));
}

TEST_F(Track, BadUsageExitsWith2) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "subcommand"},
           {"track", "input"},
           {"track plant.csv --method best", "best"},
           {"track plant.csv --rank 3", "--rank does not apply to --method adaptive"},
           {"track plant.csv --method norst --memory 300", "--memory does not apply"},
           {"track plant.csv --method norst --rank 24", "rank is 24"},
           {"track plant.csv --threads 0", "threads is 0"},
           {"track plant.csv --sparse s.xlsx", "extension"},
           {"track plant.csv --drop pump99", "pump99"},
           {"track plant.csv --sparse - --events -", "both write"},
           {"track plant.csv --sparse s.csv --filled ./s.csv", "both write"}}) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(files(), ElementsAre("plant.csv"));
}

TEST_F(Track, TheVersionIsTheProjects) { EXPECT_EQ(run("--version").out, "reprocs " REPROCS_VERSION "\n"); }

TEST_F(Track, TheDemoFindsBothChangesWithBothTrackers) {
  const Outcome outcome = run("demo");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              ::testing::ContainsRegex("changes found +3[0-5][0-9]{2}, 8[0-5][0-9]{2} +30[0-9]{2}, 80[0-9]{2}\n"));
}

}  // namespace
}  // namespace reprocs::cli::testing
