#pragma once

#include <reprocs/core/row_blocks.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// matrix.middleRows(), also at rank 0, where Eigen would add `first` to a null pointer.
template <class Rows>
auto rows_of(Rows& matrix, Index first, Index count) {
  return matrix.middleRows(matrix.cols() > 0 ? first : 0, count);
}

/// The library's matrix products. Each of Eigen's kernels is reached through one signature, which keeps compile times
/// short, and every tall product runs over RowBlocks.
template <class Scalar>
struct Products {
  using View = MatrixView<Scalar>;
  using Target = Eigen::Ref<Matrix<Scalar>>;

  /// result = leftᵀ right.
  EIGEN_DONT_INLINE static void project(const View& left, const View& right, Target result, Matrix<Scalar>& scratch,
                                        int threads) {
    RowBlocks(left.rows(), threads).template sum<Scalar>(result, scratch, [&](Index first, Index rows, Target part) {
      part.noalias() = rows_of(left, first, rows).transpose() * rows_of(right, first, rows);
    });
  }

  /// result += weight * left right.
  EIGEN_DONT_INLINE static void add_product(const View& left, const View& right, Scalar weight, Target result,
                                            int threads = 1) {
    RowBlocks(left.rows(), threads).for_each([&](Index first, Index rows) {
      rows_of(result, first, rows).noalias() += weight * rows_of(left, first, rows) * right;
    });
  }

  /// result = leftᵀ vector.
  EIGEN_DONT_INLINE static void project_vector(const View& left, const Scalar* vector, Scalar* result) {
    Eigen::Map<Vector<Scalar>>(result, left.cols()).noalias() =
        left.transpose() * Eigen::Map<const Vector<Scalar>>(vector, left.rows());
  }

  /// result = left vector.
  EIGEN_DONT_INLINE static void expand_vector(const View& left, const Scalar* vector, Scalar* result) {
    Eigen::Map<Vector<Scalar>>(result, left.rows()).noalias() =
        left * Eigen::Map<const Vector<Scalar>>(vector, left.cols());
  }

  /// leftᵀ right.
  EIGEN_DONT_INLINE static Matrix<Scalar> inner(const View& left, const View& right, int threads = 1) {
    Matrix<Scalar> result(left.cols(), right.cols());
    Matrix<Scalar> scratch;
    project(left, right, result, scratch, threads);
    return result;
  }

  /// left right.
  EIGEN_DONT_INLINE static Matrix<Scalar> product(const View& left, const View& right, int threads = 1) {
    Matrix<Scalar> result = Matrix<Scalar>::Zero(left.rows(), right.cols());
    add_product(left, right, 1, result, threads);
    return result;
  }

  /// left rightᵀ, where `right` is the smaller.
  EIGEN_DONT_INLINE static Matrix<Scalar> outer(const View& left, const View& right, int threads = 1) {
    return product(left, Matrix<Scalar>(right.transpose()), threads);
  }
};

/// Products of the small matrices, which are kept in double.
using Small = Products<double>;

template <class Scalar>
Matrix<double> widened(const Matrix<Scalar>& matrix) {
  return matrix.template cast<double>();
}

template <class Scalar>
Matrix<Scalar> narrowed(const Matrix<double>& matrix) {
  return matrix.template cast<Scalar>();
}

}  // namespace reprocs::detail
