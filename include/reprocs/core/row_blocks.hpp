#pragma once

#include <algorithm>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// Cuts the channels into blocks that fit the cache, and shares the blocks among threads.
///
/// The cut depends on the number of rows alone, so results do not depend on the number of threads.
class RowBlocks {
 public:
  static constexpr Index block_rows = 2048;

  explicit RowBlocks(Index rows, int threads = 1) : rows_(rows), threads_(threads) {}

  [[nodiscard]] Index size() const { return (rows_ + block_rows - 1) / block_rows; }

  /// Calls work(first row, row count) for each block.
  template <class Work>
  void for_each(const Work& work) const {
    const Index blocks = size();
    const auto one = [&](Index block) { work(block * block_rows, std::min(block_rows, rows_ - block * block_rows)); };
    if (threads_ > 1 && blocks >= min_shared_blocks) {
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads_) schedule(static)
#endif
      for (Index block = 0; block < blocks; ++block) one(block);
    } else {
      for (Index block = 0; block < blocks; ++block) one(block);
    }
  }

  /// The sum over rows of every product with the basis: `total` becomes the sum of what work(first row, row count,
  /// part) writes to `part`. `scratch` is resized to hold one part per block.
  template <class Scalar, class Work>
  void sum(Eigen::Ref<Matrix<Scalar>> total, Matrix<Scalar>& scratch, const Work& work) const {
    if (size() <= 1) return work(0, rows_, total);
    const Index width = total.cols();
    if (scratch.rows() != total.rows() || scratch.cols() < width * size()) scratch.resize(total.rows(), width * size());
    for_each([&](Index first, Index rows) {
      work(first, rows, Eigen::Ref<Matrix<Scalar>>(scratch.middleCols(first / block_rows * width, width)));
    });
    total = scratch.leftCols(width);
    for (Index block = 1; block < size(); ++block) total += scratch.middleCols(block * width, width);
  }

 private:
  static constexpr Index min_shared_blocks = 4;  // Below this, waking a thread costs more than it saves.

  Index rows_;
  int threads_;
};

template <class Scalar>
void copy_rows(const Scalar* source, Index size, Scalar* target, int threads) {
  RowBlocks(size, threads).for_each([=](Index first, Index rows) {
    std::copy_n(source + first, rows, target + first);
  });
}

}  // namespace reprocs::detail
