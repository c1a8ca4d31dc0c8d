#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/io/fields.hpp>
#include <reprocs/linalg/symmetric_eigen.hpp>

// Version 1's scorer and event detector become the fields of detail::Watch, which load over a fresh one.
namespace reprocs::detail::version1 {

/// Joins the means and covariances that version 1 kept for each group of adjacent channels.
class GroupedLevels {
 public:
  GroupedLevels(const std::vector<Fields>& groups, Index channels) {
    for (Column* column : {&mean_, &spread_, &weights_, &counts_}) column->setZero(channels);
    unexplained_.setOnes(channels);
    const bool dense = channels <= widest_dense;
    expect_state(!groups.empty() && (!dense || groups.size() == 1), "its groups of channels");
    // The file's size must justify allocating channels² entries.
    running_ = groups.front().get<Fields>("moments");
    expect_state(!dense || count(running_.bytes) >= channels * channels, "its groups of channels");
    correlation_.setZero(channels, dense ? channels : factors);
    Index first = 0;
    for (Index number = 0; number < count(groups); ++number)
      first += add(at(groups, number), first, number, count(groups));
    expect_state(first == channels, "its groups of channels");
  }

  /// Each channel's variance given the others, as a share of its own variance.
  [[nodiscard]] const Vector<double>& unexplained() const { return unexplained_; }

  /// The fields of detail::Covariance.
  [[nodiscard]] Fields covariance() const {
    Fields fields;
    fields.set("mean", mean_).set("spread", spread_).set("weights", weights_).set("counts", counts_);
    fields.set("correlation", Fields().set("matrix", correlation_)).set("rows", running_.get<Index>("rows"));
    if (mean_.size() > widest_dense) return fields;  // The groups' unfinished batches are of different rows.
    const auto batch = running_.get<Fields>("batch");
    const auto filled = running_.get<Index>("filled");
    const auto seen = batch.get<Matrix<double>>("seen");
    auto weights = batch.get<Vector<double>>("weights");
    expect_state(filled >= 0 && filled <= std::min(seen.cols(), weights.size()), "its batch");
    weights.tail(weights.size() - filled).setZero();
    const Column gaps = real(filled) - seen.leftCols(filled).rowwise().sum().array();
    fields.set("batch", batch.get<Matrix<double>>("values")).set("batch_weights", weights);
    return fields.set("batch_gaps", gaps).set("filled", filled);
  }

 private:
  using Column = Vector<double>;

  // The shape of a correlation matrix in version 2.
  static constexpr Index widest_dense = 512;
  static constexpr Index factors = 24;
  /// Caps the weight of a wide table's past: it lacks the correlations between groups, so new rows must soon prevail.
  static constexpr double wide_weight = 512;

  /// Returns the group's size.
  Index add(const Fields& group, Index first, Index number, Index groups) {
    const auto running = group.get<Fields>("moments");
    const auto moments = running.get<Fields>("moments");
    const auto mean = moments.get<Column>("mean");
    const auto counts = running.get<Column>("counts");
    auto matrix = moments.get<Matrix<double>>("covariance");
    const Index size = mean.size();
    expect_state(size > 0 && size <= std::min(mean_.size() - first, widest_dense) && counts.size() == size &&
                     matrix.rows() == size && matrix.cols() == size,
                 "a group of channels");
    const auto weight = moments.get<double>("weight");
    for (Index i = 0; i < size; ++i) {
      const double spread = spread_[first + i] = std::sqrt(matrix(i, i));
      matrix.row(i) *= spread > 0 ? 1 / spread : 0;
      matrix.col(i) *= spread > 0 ? 1 / spread : 0;
      if (counts[i] > 0) weights_[first + i] = groups == 1 ? weight : std::min(weight, wide_weight);
    }
    mean_.segment(first, size) = mean;
    counts_.segment(first, size) = counts;
    if (mean_.size() > widest_dense) {
      add_factors(matrix, first, number * factors / groups, (number + 1) * factors / groups);
      return size;
    }
    correlation_ = matrix;
    const auto sharp = group.get<Fields>("sharp");
    const auto diagonal = sharp.get<Column>("diagonal");
    if (diagonal.size() == size) unexplained_ = (1 / diagonal.array() - sharp.get<double>("ridge")).max(0.0);
    return size;
  }

  /// A group's strongest directions become its share of the factors.
  void add_factors(const Matrix<double>& correlation, Index first, Index first_factor, Index end_factor) {
    const Index size = correlation.rows();
    if (first_factor == end_factor) return;
    const SymmetricEigen eigen = symmetric_eigen(correlation);
    for (Index k = 0; k < std::min(end_factor - first_factor, size); ++k) {
      const Column factor = std::sqrt(eigen.values[k]) * eigen.vectors.col(k);
      correlation_.col(first_factor + k).segment(first, size) = factor;
      unexplained_.segment(first, size) = (unexplained_.segment(first, size) - factor.cwiseAbs2()).cwiseMax(0);
    }
  }

  Column mean_;
  Column spread_;
  Column weights_;
  Column counts_;
  Column unexplained_;
  Matrix<double> correlation_;
  Fields running_;  // The first group's running moments.
};

/// Version 1 kept no serial correlations. The scales start from guesses, which new rows soon correct.
inline void add_scorer(const Fields& scorer, const GroupedLevels& levels, Fields& watch) {
  constexpr double training_rows = 150;
  constexpr double shift_share = 0.25;  // Of the residual's variance: 0.05 if it is white, and 1 if it is slow.
  constexpr double usual_size = 0.8;    // The mean absolute value of a standard normal.
  const auto weight = scorer.get<double>("weight");
  if (!(weight > 0)) return;
  const Vector<double> ones = Vector<double>::Ones(levels.unexplained().size());
  Fields dynamics;
  dynamics.set("shift_variance", Vector<double>(shift_share * levels.unexplained())).set("lag_square", ones);
  watch.set("views", Fields().set("dynamics", dynamics).set("learned", dynamics))
      .set("residuals", Fields().set("variance", levels.unexplained()));
  watch.set("score", Fields().set("usual", Vector<double>{{usual_size, 1, usual_size}}));
  watch.set("experience", std::min(weight, training_rows));
}

inline void add_detector(const Fields& detector, Fields& watch) {
  const auto old = detector.get<std::vector<Fields>>("watches");
  Vector<double> scale(count(old));
  Vector<double> samples(count(old));
  std::vector<Fields> faults;
  for (Index channel = 0; channel < count(old); ++channel) {
    const Fields& each = at(old, channel);
    const double move = each.get<double>("stillness") > 0.5 ? each.get<double>("move") : 0;
    scale[channel] = std::max({std::sqrt(each.get<double>("variance")), each.get<double>("recent"), move});
    samples[channel] = each.get<double>("samples");
    const auto bad_rows = each.get<Index>("bad_rows");
    if (bad_rows == 0) continue;
    Fields& fault = faults.emplace_back();
    const auto since = each.get<Index>("since");
    fault.set("channel", channel).set("began", since).set("age", real(detector.get<Index>("row")) - real(since));
    fault.set("announced", each.get<bool>("faulty")).set("bad_rows", real(bad_rows));
    fault.set("calm_rows", real(each.get<Index>("calm_rows"))).set("calm_since", each.get<Index>("calm_since"));
  }
  watch.set("misfits", Fields().set("scale", scale).set("samples", samples));
  watch.set("faults", Fields().set("faults", faults));
  watch.set("events", Fields().set("held", detector.get<std::vector<Fields>>("held")));
}

/// The levels come from the scorer, or else from the filler, which kept its own.
inline Fields watch_from(Index channels, const std::optional<Fields>& scorer, const std::optional<Fields>& detector,
                         const std::optional<Fields>& filler) {
  Fields watch;
  if (scorer || filler) {
    const GroupedLevels levels((scorer ? scorer : filler)->get<std::vector<Fields>>("groups"), channels);
    Fields no_precision;  // So that it is worked out from the covariance.
    for (const char* name : {"mean", "spread", "diagonal", "inverse_own"}) no_precision.set(name, Vector<double>());
    no_precision.set("matrix", Matrix<double>());
    watch.set("level", Fields().set("covariance", levels.covariance()).set("precision", no_precision));
    if (scorer) add_scorer(*scorer, levels, watch);
  }
  if (detector) add_detector(*detector, watch);
  return watch;
}

}  // namespace reprocs::detail::version1
