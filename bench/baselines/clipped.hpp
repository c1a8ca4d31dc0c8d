#pragma once

#include <Eigen/Core>

namespace reprocs::baselines {

/// Limits every entry to ±bound. Soft thresholding is `values - clipped(values, bound)`.
template <class Values>
auto clipped(const Eigen::MatrixBase<Values>& values, double bound) {
  return values.cwiseMax(-bound).cwiseMin(bound);
}

}  // namespace reprocs::baselines
