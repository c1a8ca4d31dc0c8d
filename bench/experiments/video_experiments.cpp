#ifdef REPROCS_WITH_VIDEO

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "bench/baselines/grasta.hpp"
#include "bench/baselines/pcp.hpp"
#include "bench/baselines/rpca_gd.hpp"
#include "experiments.hpp"
#include "results.hpp"
#include "runs.hpp"
#include "sparse_error.hpp"

namespace reprocs::experiments {
namespace {

/// One grey frame a column, row by row. A height of 0 is set to keep the video's shape.
Matrix<double> read_grey_frames(const VideoSource& source, cv::Size& size) {
  cv::VideoCapture capture(source.path);
  Matrix<double> frames;
  cv::Mat image;
  for (Index t = 0; t < source.frames; ++t) {
    if (!capture.read(image)) {
      throw std::runtime_error(
          detail::text("only ", t, " of ", source.frames, " frames could be read from ", source.path));
    }
    if (size.height == 0) size.height = std::max(1, size.width * image.rows / image.cols);
    frames.resize(size.area(), source.frames);
    cv::cvtColor(image, image, cv::COLOR_BGR2GRAY);
    cv::resize(image, image, size, 0, 0, cv::INTER_AREA);
    image.convertTo(cv::Mat(size, CV_64F, frames.col(t).data()), CV_64F);
  }
  return frames;
}

/// The first, the middle and the last of `frames`, one above the other, under a label.
cv::Mat picture_column(const std::string& label, const MatrixView<double>& frames, cv::Size size) {
  constexpr int tile_width = 192;
  std::vector<cv::Mat> tiles{cv::Mat(24, tile_width, CV_8U, cv::Scalar(255))};
  cv::putText(tiles[0], label, {4, 17}, cv::FONT_HERSHEY_SIMPLEX, 0.5, cv::Scalar(0), 1, cv::LINE_AA);
  for (const Index t : {Index{0}, frames.cols() / 2, frames.cols() - 1}) {
    Vector<double> frame = frames.col(t);
    cv::Mat& tile = tiles.emplace_back();
    cv::Mat(size, CV_64F, frame.data()).convertTo(tile, CV_8U);
    cv::resize(tile, tile, {tile_width, tile_width * size.height / size.width});
  }
  cv::Mat column;
  cv::vconcat(tiles, column);
  return column;
}

void write_picture(const std::string& path, const std::vector<cv::Mat>& columns) {
  cv::Mat picture;
  cv::hconcat(columns, picture);
  if (!cv::imwrite(path, picture)) throw std::runtime_error("cannot write " + path);
}

/// The strongest directions of `frames` that hold 95% of their energy.
Matrix<double> main_directions(const Matrix<double>& frames) {
  const detail::SymmetricEigen eigen = detail::symmetric_eigen(detail::Small::inner(frames, frames));
  Index rank = 1;
  while (eigen.values.head(rank).sum() < 0.95 * eigen.values.sum()) ++rank;
  Matrix<double> basis = detail::Small::product(frames, eigen.vectors.leftCols(rank));
  orthonormalize(basis);
  return basis;
}

/// Covers `background`, from which `mean` has been taken, with a block of grey level 185 that moves right and wraps.
sim::Stream with_moving_block(Random& random, const Matrix<double>& background, const Vector<double>& mean,
                              Index width) {
  const Index left = 5 + random.below(31);
  const Index bottom = 40 + random.below(6);
  sim::Stream stream{background, background, {}, {}, {}};
  for (Index t = 0; t < stream.frames(); ++t) {
    for (Index y = 20; y <= bottom; ++y) {
      for (Index x = left; x <= left + 25; ++x) {
        const Index pixel = y * width + (x + t) % width;
        stream.observed(pixel, t) = 185 - mean[pixel];
      }
    }
  }
  stream.sparse = stream.observed - background;
  return stream;
}

}  // namespace

void norst_video(const VideoSource& source, int width) {
  cv::Size size(width, 0);
  const sim::Stream stream{read_grey_frames(source, size), {}, {}, {}, {}};
  const Matrix<double>& frames = stream.observed;
  const Index train = frames.cols() / 2;
  const Index shown = frames.cols() - train;
  Vector<double> median(frames.rows());
  for (Index i = 0; i < median.size(); ++i) median[i] = detail::median<double>(frames.row(i).transpose());

  Means table;
  std::vector<cv::Mat> columns{picture_column("input", frames.rightCols(shown), size)};
  const auto add = [&](const std::string& method, const Run& run) {
    const Matrix<double> difference = run.estimate.rightCols(shown).colwise() - median;
    table.add(method, row(run.microseconds / 1000, difference.norm() / std::sqrt(detail::real(difference.size()))));
    columns.push_back(picture_column(method, run.estimate.rightCols(shown), size));
  };
  const Following how{.first = train, .output = &Step<double>::low_rank};
  const Norst<double> norst(frames.leftCols(train), {.rank = 40, .window = 60, .steps = 3});
  add("NORST", follow(norst, stream, how));
  // The peers get the low rank that suits a still scene.
  constexpr Index rank = 2;
  add("AltProj", by_alt_proj(frames, {.rank = rank}));
  add("RPCA-GD", solved<baselines::RpcaGd>(
                     frames, 30, baselines::RpcaGdOptions{.rank = rank, .row_fraction = 0.3, .column_fraction = 0.1}));
  add("GRASTA", follow(baselines::Grasta(alt_proj(frames.leftCols(train), {.rank = rank}).basis,
                                         {.iterations = 10, .first_angle = 1e-4}),
                       stream, how));
  add("PCP", solved<baselines::Pcp>(frames, 100, baselines::PcpOptions{.tolerance = 1e-4}));
  write_table("norst_video", {"ms per frame", "RMS from median"}, table);
  write_picture("norst_video.png", columns);
}

void cpca_background(const VideoSource& source, int seeds) {
  constexpr Index tested = 80;
  cv::Size size(90, 72);
  Matrix<double> frames = read_grey_frames(source, size);
  const Index train = frames.cols() - tested;
  const Vector<double> mean = frames.leftCols(train).rowwise().mean();
  frames.colwise() -= mean;
  const Matrix<double> basis = main_directions(frames.leftCols(train));

  const baselines::PcpOptions pcp{.lambda = 0.7 / std::sqrt(size.area()), .tolerance = 1e-4};

  Means curves;
  Means summary;
  std::vector<cv::Mat> columns;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(static_cast<std::uint64_t>(seed));
    const sim::Stream stream = with_moving_block(random, frames.rightCols(tested), mean, size.width);
    columns = {picture_column("input", stream.observed.colwise() + mean, size)};
    const auto add = [&](const std::string& method, const Run& run) {
      const Vector<double> errors = sparse_errors(run, stream, 0, 1);
      curves.add(method, errors);
      summary.add(method, row(errors.mean(), basis.cols()));
      columns.push_back(picture_column(method, run.estimate.colwise() + mean, size));
    };
    add("ReProCS-cPCA", follow(ReprocsCpca<double>::from_basis(basis, {.rule = ThresholdRule::intensity}), stream, {}));
    add("mod-PCP", solved<baselines::Pcp>(stream.observed, 100, basis, pcp));
    add("GRASTA", follow(baselines::Grasta(basis, {.first_angle = 1e-5}), stream, {}));
    add("PCP", solved<baselines::Pcp>(stream.observed, 100, pcp));
  }
  write_table("cpca_background_summary", {"all frames", "starting rank"}, summary);
  write_picture("cpca_background_frames.png", columns);
  plot_curves("cpca_background",
              {"A simulated block over a real background", "normalised squared error of the outliers"}, curves);
}

}  // namespace reprocs::experiments

#endif
