#include <cmath>
#include <map>

#include "stage.hpp"

namespace reprocs::video::testing {
namespace {

Plane planes_of(const cv::Mat& frame) {
  Resampler resampler;
  resampler.load(FrameFormat(frame, VideoOptions{}.max_cells), frame);
  Plane planes;
  resampler.sample({}, planes);
  return planes;
}

Plane random_plane(Index size, cv::RNG& random) {
  Plane plane(size);
  for (float& value : plane) value = static_cast<float>(random.gaussian(1));
  return plane;
}

}  // namespace

TEST(VideoParts, RegionsAreOpenCvsConnectedComponents) {
  cv::RNG random(1);
  Regions regions;
  for (int trial = 0; trial < 50; ++trial) {
    const Grid grid{random.uniform(16, 50), random.uniform(16, 50)};
    Flags mask(grid.stride());
    for (std::uint8_t& cell : mask) cell = random.uniform(0, 49) < trial ? flagged : 0;
    cv::Mat1i labels;
    const int count = cv::connectedComponents(grid.image(mask), labels, 4) - 1;
    regions.find(grid, mask);
    ASSERT_EQ(regions.count(), static_cast<std::size_t>(count));
    std::map<std::size_t, int> label_of;
    int cells = 0;
    for (const video::Run& run : regions.runs()) {
      cells += run.length();
      const int label = label_of.try_emplace(run.region, labels(run.y, run.left)).first->second;
      for (int x = run.left; x < run.right; ++x) ASSERT_EQ(labels(run.y, x), label);
    }
    EXPECT_EQ(cells, cv::countNonZero(labels));
  }
}

TEST(VideoParts, SmoothingIsOpenCvsBlur) {
  cv::RNG random(2);
  const Grid grid{19, 23};
  const Plane input = random_plane(grid.stride(), random);
  Plane output;
  Plane scratch;
  smooth(grid, input, output, scratch);
  cv::Mat expected;
  cv::blur(grid.image(input), expected, {3, 3}, {-1, -1}, cv::BORDER_REPLICATE);
  EXPECT_LT(cv::norm(grid.image(output), expected, cv::NORM_INF), 1e-6);
}

TEST(VideoParts, SamplesAndTheirNeighboursLieInsideTheGrid) {
  for (int width = 16; width < 400; width += 7) {
    for (int height = 16; height < 300; height += 11) {
      const Grid grid{width, height};
      int visits = 0;
      grid.sample(96, [&](Index cell) {
        ++visits;
        ASSERT_TRUE(cell >= width && cell + pack_size + width <= grid.cells());
      });
      ASSERT_GE(visits, 12);
    }
  }
}

TEST(VideoParts, TheBasisUpdateIsTheBestOfItsRank) {
  cv::RNG random(3);
  const Grid grid{16, 16};
  SceneModel model(grid, 3, Plane::Zero(3 * grid.stride()));
  for (int step = 0; step < 6; ++step) {
    const Plane frame = 10 * random_plane(model.channels(), random);
    // The oracle: the SVD of the old directions and the frame, each scaled by the root of its weight.
    cv::Mat1d columns(static_cast<int>(model.channels()), 4);
    for (int i = 0; i < columns.rows; ++i) {
      for (int k = 0; k < 3; ++k)
        columns(i, k) = model.basis(i, k) * std::sqrt(0.75 * std::max(model.variances[k], 4.0 / 3));
      columns(i, 3) = 0.5 * frame[i];
    }
    const cv::SVD svd(columns);
    add_to_basis(model, frame, 0.25);
    for (int k = 0; k < std::min(step + 1, 3); ++k) {
      double cosine = 0;
      for (int i = 0; i < columns.rows; ++i) cosine += svd.u.at<double>(i, k) * model.basis(i, k);
      EXPECT_NEAR(std::abs(cosine), 1, 1e-4);
      EXPECT_NEAR(std::sqrt(model.variances[k]), svd.w.at<double>(k), 1e-2);
    }
  }
}

TEST(VideoParts, TheTrackersStepIsAConsistentSplit) {
  Stage stage;
  VideoTracker tracker(SceneModel({80, 60}, 4, planes_of(stage.film())), {.window = 1});
  for (int t = 0; t < 100; ++t) {
    stage.set_light(t % 20 < 10 ? 1 : 0.5);
    const Plane frame = planes_of(stage.film({{{t, 30, 20, 40}}}));
    const SceneStep& step = tracker.push(frame);
    ASSERT_LT((step.cleaned + step.sparse - frame).cwiseAbs().maxCoeff(), 1e-3);
    ASSERT_LT((step.low_rank + step.residual - step.cleaned).cwiseAbs().maxCoeff(), 1e-3);
    ASSERT_TRUE(!step.support.empty() && detail::lists_channels(step.support, frame.size())) << t;
    Plane off_support = step.sparse;
    for (const Index entry : step.support) off_support[entry] = 0;
    ASSERT_TRUE(off_support.isZero(0));
  }
  const Matrix<float>& basis = tracker.model().basis;
  EXPECT_TRUE(basis.transpose().lazyProduct(basis).isIdentity(1e-2F));
}

TEST(VideoParts, TheStabilizerFindsAShiftToAFractionOfACell) {
  Stage stage({320, 240});
  const SceneModel model({160, 120}, 0, planes_of(stage.film()));
  Stabilizer stabilizer;
  stabilizer.choose_landmarks(model);
  stage.set_light(0.7);
  for (const cv::Point2d& shift : std::vector<cv::Point2d>{{0, 0}, {3, 0}, {-5.5, 8.2}, {25, -21}}) {
    stage.shift = shift;
    const cv::Point2d found = 2 * stabilizer.find_shift(model.grid, planes_of(stage.film({{{50, 50, 90, 150}}})));
    EXPECT_LT(cv::norm(found - shift), 0.6) << shift;
  }
}

}  // namespace reprocs::video::testing
