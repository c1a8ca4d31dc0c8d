#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/core/types.hpp>
#include <reprocs/monitor/model/precision.hpp>

namespace reprocs::detail {

/// Moves the model's ridge the way that lowers the leave-one-out error on rows that it has not learned. Each channel
/// votes with the slope of its logarithmic error, which follows from dΛ/dridge = -Λ².
class RidgeSearch {
 public:
  RidgeSearch() = default;
  explicit RidgeSearch(Index channels) : errors_(Values::Zero(channels)), slopes_(errors_) {}

  [[nodiscard]] Index channels() const { return errors_.size(); }
  [[nodiscard]] double ridge() const { return ridge_; }

  void observe(const Precision& model, const Values& row, const Values& seen) {
    constexpr double farthest = 4;
    Values pulls;
    Values twice;
    model.multiply(((row - model.mean()) * model.inverse_spread()).max(-farthest).min(farthest), pulls);
    model.multiply(pulls, twice);
    const double weight = square(seen.mean());
    readings_ += weight * seen.sum();
    errors_ += weight * seen * pulls.abs();
    slopes_ += weight * seen * pulls.sign() * twice;
  }

  /// Errors above what the model expects mean that a stream has left the few directions that it has shown so far. That
  /// cannot wait for several steps, and calls for a ridge as much larger as their variance is.
  void brace(const Precision& model) {
    const double surprise = readings_ > 0 ? (errors_ * model.diagonal().rsqrt()).sum() / readings_ : 0;
    if (surprise > 1) ridge_ *= square(surprise);
  }

  /// Changes the logarithm of the ridge by at most `stride`.
  void step(const Precision& model, double stride) {
    // Completed gaps leak the readings, which biases the slope toward a small ridge by about this.
    constexpr double flattery = 0.01;
    constexpr double least = 1e-6;
    constexpr double most = 10;
    const Values slopes = model.diagonal_of_square() / model.diagonal() - slopes_ * inverse_or_zero(errors_);
    const Values votes = (errors_ > 0 && model.spread() > 0).select(model.ridge() * slopes - flattery, 0);
    const double turnout = votes.abs().sum();
    if (turnout > 0) ridge_ *= std::exp(-stride * votes.sum() / turnout);
    ridge_ = std::clamp(ridge_, least, most);
    readings_ = 0;
    errors_.setZero();
    slopes_.setZero();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("ridge", ridge_);
    archive("errors", errors_);
    archive("slopes", slopes_);
    archive("readings", readings_);
    archive.expect(slopes_.size() == channels() && ridge_ > 0, "the ridge");
  }

 private:
  double ridge_ = 0.1;
  Values errors_;
  Values slopes_;
  double readings_ = 0;
};

}  // namespace reprocs::detail
