#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/linalg/products.hpp>
#include <reprocs/monitor/evidence.hpp>

namespace reprocs::detail {

/// The mean of the middle two if there are two, so that negating the sample negates it.
inline double symmetric_median(std::vector<double> sample) {
  const auto middle = sample.begin() + count(sample) / 2;
  std::nth_element(sample.begin(), middle, sample.end());
  return sample.size() % 2 == 1 ? *middle : (*middle + *std::max_element(sample.begin(), middle)) / 2;
}

/// A standard deviation that wild values cannot inflate much. It is 0 only if the whole sample is at `centre`.
inline double winsorized_spread(const std::vector<double>& sample, double centre) {
  std::vector<double> distances;
  for (const double value : sample) {
    if (value != centre) distances.push_back(std::abs(value - centre));
  }
  if (distances.empty()) return 0;
  const Eigen::Map<const Values> all(distances.data(), count(distances));
  double spread = symmetric_median(distances);
  for (int round = 0; round < 4; ++round) spread = std::sqrt(all.min(6 * spread).square().sum() / real(count(sample)));
  return spread;
}

/// Rows to learn from, as columns, with their gaps filled.
struct Batch {
  Matrix<double> values;
  Matrix<double> seen;  ///< 1 where the value was observed, else 0.
  Vector<double> weights;

  Batch() = default;
  Batch(Index channels, Index rows)
      : values(Matrix<double>::Zero(channels, rows)), seen(values), weights(Vector<double>::Zero(rows)) {}

  [[nodiscard]] Index rows() const { return weights.size(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("values", values);
    archive("seen", seen);
    archive("weights", weights);
    archive.expect(values.cols() == rows() && seen.cols() == rows() && seen.rows() == values.rows(), "a batch");
  }
};

/// The weighted mean and covariance of a group of channels.
struct Moments {
  double weight = 0;
  Vector<double> mean;
  Matrix<double> covariance;

  Moments() = default;
  explicit Moments(Index channels)
      : mean(Vector<double>::Zero(channels)), covariance(Matrix<double>::Zero(channels, channels)) {}

  /// A filled gap lacks its channel's `unexplained` variance, which is put back as in expectation-maximisation.
  Moments(const Batch& batch, const Values& unexplained) : weight(batch.weights.sum()) {
    const Vector<double> shares = batch.weights / weight;
    // Measured from the first row, so that a constant channel has exactly no variance.
    Matrix<double> centred = batch.values.colwise() - batch.values.col(0);
    const Vector<double> shift = centred * shares;
    mean = batch.values.col(0) + shift;
    centred = (centred.colwise() - shift) * shares.cwiseSqrt().asDiagonal();
    covariance = Small::outer(centred, centred);
    covariance.diagonal().array() += unexplained * (1 - (batch.seen * shares).array()).max(0);
  }

  /// Adds `other`, its weight multiplied by `factor`.
  void merge(const Moments& other, double factor = 1) {
    weight += factor * other.weight;
    const double share = factor * other.weight / weight;
    const Vector<double> shift = other.mean - mean;
    mean += share * shift;
    for (Index j = 0; j < mean.size(); ++j) {
      covariance.col(j) =
          (1 - share) * covariance.col(j) + share * other.covariance.col(j) + share * (1 - share) * shift[j] * shift;
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("weight", weight);
    archive("mean", mean);
    archive("covariance", covariance);
    archive.expect(covariance.rows() == mean.size() && covariance.cols() == mean.size(), "a covariance");
  }
};

/// Rows with many gaps say little about how channels move together. Never 0, so that every batch has a mean.
inline double completeness_weight(const Values& seen) { return square(seen.mean()) + 1e-6; }

/// The moments of a stream, with forgetting. They advance a batch at a time, and batches lengthen as the stream does.
class RunningMoments {
 public:
  static constexpr Index first_batch = 16;

  RunningMoments() = default;
  /// Deviations count for at most `clip` standard deviations.
  RunningMoments(Index channels, double memory, Index longest_batch, double clip)
      : moments_(channels),
        batch_(channels, first_batch),
        counts_(Values::Zero(channels)),
        memory_(memory),
        clip_(clip),
        longest_batch_(longest_batch) {}

  [[nodiscard]] const Moments& moments() const { return moments_; }
  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] Index channels() const { return counts_.size(); }
  /// How many values of each channel have been absorbed.
  [[nodiscard]] const Values& counts() const { return counts_; }

  /// Returns true when the batch is full, and absorb() is due.
  bool add(const Values& values, const Values& seen, double weight) {
    batch_.values.col(filled_) = values;
    batch_.seen.col(filled_) = seen;
    batch_.weights[filled_] = weight;
    return ++filled_ == batch_.rows();
  }

  void forget(double kept) { moments_.weight *= kept; }

  void absorb(const Values& unexplained) {
    for (Index channel = 0; channel < channels(); ++channel) tame(channel);
    counts_ += batch_.seen.rowwise().sum().array();
    moments_.weight = std::min(moments_.weight, memory_);
    moments_.merge(Moments(batch_, unexplained));
    rows_ += filled_;
    filled_ = 0;
    const Index length = std::clamp(rows_ / 16, first_batch, longest_batch_);
    if (length != batch_.rows()) batch_ = Batch(channels(), length);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("moments", moments_);
    archive("batch", batch_);
    archive("counts", counts_);
    archive("memory", memory_);
    archive("clip", clip_);
    archive("longest_batch", longest_batch_);
    archive("rows", rows_);
    archive("filled", filled_);
    archive.expect(moments_.mean.size() == channels() && batch_.values.rows() == channels() && filled_ >= 0 &&
                       filled_ < batch_.rows() && longest_batch_ >= first_batch && longest_batch_ <= 4096,
                   "the running moments");
  }

 private:
  /// Clips a channel's part of the batch. One that has not varied yet takes its spread from the batch itself.
  void tame(Index channel) {
    auto values = batch_.values.row(channel).array();
    double& mean = moments_.mean[channel];
    double& variance = moments_.covariance(channel, channel);
    double spread = std::sqrt(variance);
    if (spread == 0) {
      std::vector<double> sample;
      for (Index t = 0; t < batch_.rows(); ++t) {
        if (batch_.seen(channel, t) > 0) sample.push_back(values[t]);
      }
      if (counts_[channel] == 0 && !sample.empty()) mean = symmetric_median(sample);
      spread = winsorized_spread(sample, mean);
      if (counts_[channel] < real(first_batch)) variance = square(spread);
      values = (batch_.seen.row(channel).array() > 0).select(values, mean);
    }
    values = values.max(mean - clip_ * spread).min(mean + clip_ * spread);
  }

  Moments moments_;
  Batch batch_;
  Values counts_;
  double memory_ = 0;
  double clip_ = 0;
  Index longest_batch_ = 0;
  Index rows_ = 0;
  Index filled_ = 0;
};

}  // namespace reprocs::detail
