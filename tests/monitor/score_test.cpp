#include <gtest/gtest.h>

#include "tables.hpp"

namespace reprocs::tables {
namespace {

TEST(TheScore, IsAboutOneOnOrdinaryRows) {
  Random random(1);
  const Vector<double> score = scores(untracked(rough(random, 30, 1500))).tail(1000);
  EXPECT_NEAR(score.mean(), 1, 0.1);
  EXPECT_LT(score.maxCoeff(), 2);
}

TEST(TheScore, RanksFirstASpikeThatStaysWithinItsChannelsRange) {
  Random random(2);
  Table table = low_rank(random, 40, 800, 0.02);
  table(5, 600) += 0.5;
  Index worst = 0;
  scores(untracked(table)).tail(600).maxCoeff(&worst);
  EXPECT_EQ(200 + worst, 600);
}

TEST(TheScore, SeesRowsThatAreExtremeInsideTheSubspace) {
  Random random(3);
  Table table = low_rank(random, 20, 800, 0);
  table.middleCols(600, 10) *= 8;
  table += 0.05 * random.normal_matrix<double>(20, 800);
  const Vector<double> score = scores(untracked(table));
  EXPECT_GT(score.segment(602, 8).minCoeff(), score.segment(200, 400).maxCoeff());
}

TEST(TheScore, StaysHighThroughAFaultAndAcceptsALastingChange) {
  Random random(4);
  Table table = low_rank(random, 16, 4000, 0.02);
  table.row(3).segment(1000, 200).array() += 2;
  table.rightCols(2000) = low_rank(random, 16, 2000, 0.02).array() + 5;
  const Vector<double> score = scores(untracked(table));
  EXPECT_GT(score.segment(1000, 200).minCoeff(), score.segment(300, 700).maxCoeff());
  EXPECT_GT(score.segment(2000, 100).mean(), 3);
  EXPECT_LT(score.tail(300).mean(), 1.3);
}

TEST(TheScore, NoticesTheFirstMoveOfAConstantChannel) {
  Random random(5);
  Table table = rough(random, 12, 600);
  table.row(2).setConstant(7);
  table(2, 500) = 6.999;
  const Vector<double> score = scores(untracked(table));
  EXPECT_GT(score[500], 3 * score.segment(100, 400).maxCoeff());
}

TEST(TheScore, DoesNotTakeGapsOrALateChannelForAnomalies) {
  Random random(6);
  const Table table = rough(random, 20, 1200).array() + 100;
  Table gappy = with_outages(random, table, 0.2, 50);
  gappy.row(0).head(700).setConstant(gap);
  gappy.block(2, 800, 18, 30).setConstant(gap);
  gappy.middleCols(900, 20).setConstant(gap);
  const Vector<double> score = scores(untracked(gappy));
  EXPECT_LT(score.tail(800).maxCoeff(), 0.3 + scores(untracked(table)).tail(800).maxCoeff());
  EXPECT_EQ(score[910], 0);
}

TEST(TheScore, DoesNotDependOnTheOrderOfTheColumns) {
  for (const Index channels : {20, 600}) {
    Random random(8);
    Table table = with_outages(random, rough(random, channels, 300), 0.02, 10);
    table.block(3, 220, 4, 30).array() += 4;
    const Table reversed = table.colwise().reverse();
    EXPECT_LT((scores(untracked(reversed)) - scores(untracked(table))).cwiseAbs().maxCoeff(), 1e-6) << channels;
  }
}

TEST(TheScore, SeesAChangeOfDynamicsAtTheUsualLevel) {
  Random random(9);
  Table table = wandering(random, 10, 2200, 0.95);
  table.rightCols(200) = wandering(random, 10, 200, 0);
  const Vector<double> score = scores(untracked(table));
  EXPECT_GT(score.tail(180).minCoeff(), score.segment(500, 1500).maxCoeff());
}

TEST(TheScore, IgnoresUnitsSignAndOffset) {
  Random random(7);
  Table table = with_outages(random, rough(random, 4, 500), 0.05, 5);
  table(1, 300) = 40;
  const Eigen::Array4d units{1e-100, -1, 1e100, -30};
  const Table moved = (table.array() + 500).colwise() * Eigen::ArrayXd(units);
  EXPECT_LT((scores(untracked(moved)) - scores(untracked(table))).cwiseAbs().maxCoeff(), 1e-6);
}

}  // namespace
}  // namespace reprocs::tables
