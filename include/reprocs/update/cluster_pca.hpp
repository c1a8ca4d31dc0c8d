#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <reprocs/core/policies.hpp>
#include <reprocs/linalg/principal_directions.hpp>
#include <reprocs/stats/window_statistics.hpp>

namespace reprocs {

struct ClusterPcaOptions {
  /// ĝ⁺: the largest ratio of variances within a cluster. By default, clusters end at the gaps in the spectrum.
  std::optional<double> condition{};

  void validate() const { detail::require_between("cluster_condition", condition, 1, 1e300); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("condition", condition);
    validate();
  }
};

/// ReProCS-cPCA's deletion of old directions. One window sorts the variances into clusters; then each cluster is
/// estimated from a window of its own, projected away from the clusters before it.
template <class ScalarType>
class ClusterPca {
 public:
  using Scalar = ScalarType;
  using Options = ClusterPcaOptions;
  static constexpr bool keeps_mean = true;
  static constexpr bool only_tidies = true;

  ClusterPca() = default;
  explicit ClusterPca(const Options& options) : options_(options) { options.validate(); }

  void begin(Model<Scalar>& /*model*/, const Window<Scalar>& /*window*/, const Change& /*change*/) { next_ = -1; }

  Progress advance(Model<Scalar>& model, const Window<Scalar>& window);

  bool rest(Model<Scalar>& /*model*/, const Window<Scalar>& /*window*/, News& /*news*/) { return false; }

  /// |Ĝ_{j,k}|: the sizes of the clusters last found, strongest first.
  [[nodiscard]] const std::vector<Index>& clusters() const { return clusters_; }

  static std::string kind() { return "cluster-pca"; }
  template <class Archive>
  void serialize(Archive& archive) {
    archive("options", options_);
    archive("clusters", clusters_);
    archive("next", next_);
    archive("estimated", estimated_);
    archive("variances", variances_);
    archive("residual_variance", residual_variance_);
    const auto plausible = [](Index size) { return size > 0 && size <= max_held_frames; };
    archive.expect(next_ < detail::count(clusters_) && variances_.size() == estimated_.cols() &&
                       std::all_of(clusters_.begin(), clusters_.end(), plausible),
                   "the clusters");
  }

 private:
  static constexpr double gap_ratio = 4;  // Sampling alone leaves neighbouring variances closer than this.

  /// A change in a window's last frames is too little for the detector, but enough to spoil a cluster. The next window
  /// will tell, so this one is passed over, once.
  bool disturbed(const Model<Scalar>& model, const Window<Scalar>& window) {
    const double usual = std::max(residual_variance_, detail::rounding_floor(model));
    const double variance = detail::residual_variance(window);
    if (variance <= 25 * usual) return false;
    residual_variance_ = variance;
    return true;
  }

  [[nodiscard]] bool clusters_fit(const Model<Scalar>& model) const {
    return std::accumulate(clusters_.begin() + next_, clusters_.end(), estimated_.cols()) <= model.rank();
  }

  void find_clusters(Model<Scalar>& model, const Window<Scalar>& window, Index frames) {
    const detail::SymmetricEigen spectrum = detail::coefficient_spectrum(window);
    const Vector<double>& variance = spectrum.values;
    const double deleted = std::max(0.25 * model.weakest_variance * detail::sampling_shrinkage(model.rank(), frames),
                                    2 * detail::noise_edge(model.noise, model.rank(), frames));
    clusters_.clear();
    for (Index i = 0, first = 0; i < variance.size() && variance[i] > deleted; ++i) {
      if (i == 0 || (options_.condition ? variance[first] > *options_.condition * variance[i]
                                        : variance[i - 1] > gap_ratio * variance[i])) {
        clusters_.push_back(0);
        first = i;
      }
      ++clusters_.back();
    }
    // The same subspace, turned so that its columns are a start for each cluster's search.
    model.basis =
        detail::Products<Scalar>::product(model.basis, detail::narrowed<Scalar>(spectrum.vectors), model.threads);
    model.variances = variance;
    estimated_.resize(model.channels(), 0);
    variances_.resize(0);
    next_ = 0;
  }

  void estimate_next_cluster(const Model<Scalar>& model, const Window<Scalar>& window) {
    const int threads = model.threads;
    const Index size = detail::at(clusters_, next_++);
    Matrix<Scalar> projected = detail::cleaned_frames(model, window, threads);
    detail::project_out<Scalar>(estimated_, projected, threads);
    const detail::Directions<Scalar> found =
        detail::iterate_directions<Scalar>(projected, model.basis.middleCols(estimated_.cols(), size),
                                           {.wanted = size, .tolerance = 0.01, .threads = threads});
    detail::append_directions(estimated_, found.basis, threads);
    variances_ = detail::concatenated(variances_, found.variances);
  }

  Options options_;
  std::vector<Index> clusters_;
  Index next_ = -1;  // The cluster that the next window estimates; -1 before the clusters are known.
  Matrix<Scalar> estimated_;
  Vector<double> variances_;
  double residual_variance_ = 0;  // Of the last window.
};

template <class Scalar>
Progress ClusterPca<Scalar>::advance(Model<Scalar>& model, const Window<Scalar>& window) {
  // Such a window would make real directions look deleted.
  const Index frames = detail::informative_frames(window);
  if (frames <= model.rank()) return window.length() <= model.rank() ? Progress::done : Progress::refining;
  if (next_ >= 0 && disturbed(model, window)) return Progress::refining;
  residual_variance_ = detail::residual_variance(window);
  if (next_ < 0 || estimated_.rows() != model.channels() || !clusters_fit(model)) {
    find_clusters(model, window, frames);
  } else {
    estimate_next_cluster(model, window);
  }
  if (next_ < detail::count(clusters_)) return Progress::refining;
  if (!clusters_.empty()) {
    model.set_subspace(std::exchange(estimated_, {}), std::exchange(variances_, {}), {}, model.weakest_variance);
  }
  next_ = -1;
  return Progress::done;
}

}  // namespace reprocs
