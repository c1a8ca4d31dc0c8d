#pragma once

#include <algorithm>
#include <cmath>

#include <reprocs/adaptive/own_past.hpp>
#include <reprocs/adaptive/seen_values.hpp>
#include <reprocs/core/model.hpp>
#include <reprocs/core/step.hpp>

namespace reprocs::detail {

/// A reading beside what predicts it, in the input's units.
template <class Scalar>
struct Comparison {
  Index channel = 0;
  Scalar value = 0;
  Scalar fit = 0;       ///< f: from the other channels alone.
  Scalar error = 0;     ///< e: the value less that.
  Scalar expected = 0;  ///< The error that the channel's last row leads one to expect.
  Scalar move = 0;      ///< From the nearer of the last two rows' values, since the last may have been a missed spike.

  [[nodiscard]] Scalar surprise() const { return error - expected; }

  /// A reading is odd only as far as both predictions miss it.
  [[nodiscard]] Scalar distance() const { return std::min(std::abs(error), std::abs(surprise())); }
};

/// Turns residuals into the errors of a fit that had not seen the entry, and keeps the last frame to compare with.
template <class Scalar>
class LeaveOneOut {
 public:
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;

  void prepare(const Model<Scalar>& model) {
    const Vector<Scalar>& mean = model.mean;
    Array unfitted = Array::Ones(model.channels());
    for (Index j = 0; j < model.rank(); ++j) {  // The prior keeps a weak direction from being fitted in full.
      const double share =
          model.measured() ? model.variances[j] / (model.variances[j] + square(model.noise) + 1e-300) : 1;
      unfitted -= static_cast<Scalar>(share) * model.basis.col(j).array().square();
    }
    inflation_ = unfitted.max(least_unfitted).inverse();
    if (last_value_.size() != mean.size() || last_fit_.size() != mean.size()) last_value_ = last_fit_ = mean;
    if (earlier_value_.size() != mean.size()) earlier_value_ = last_value_;
  }

  [[nodiscard]] const Array& inflation() const { return inflation_; }

  /// `fitted` says whether the entry had a part in `low_rank`. Without a `past`, no error is expected.
  [[nodiscard]] Comparison<Scalar> compare(Index i, Scalar value, Scalar low_rank, bool fitted,
                                           const OwnPast<Scalar>* past) const {
    const Scalar residual = std::clamp(value - low_rank, -largest, largest);
    const Scalar error = fitted ? residual * inflation_[i] : residual;
    const Scalar fit = low_rank + (residual - error);
    if (past == nullptr) return {i, value, fit, error, 0, error};
    const Scalar last_error = std::clamp(last_value_[i] - last_fit_[i], -largest, largest) * inflation_[i];
    const Scalar expected = past->persistence()[i] * last_error -
                            past->inertia()[i] * (std::clamp(fit - last_value_[i], -largest, largest) + last_error);
    const Scalar move = std::min(std::abs(value - last_value_[i]), std::abs(value - earlier_value_[i]));
    return {i, value, fit, error, std::clamp(expected, -largest, largest), move};
  }

  /// The same for the whole of a step: e, e₀ and f₀ - f.
  void compare(const Step<Scalar>& step, Array& errors, Array& last_errors, Array& moves) const {
    errors = (step.cleaned - step.low_rank).array().max(-largest).min(largest) * inflation_;
    for (const Index i : step.kept) errors[i] /= inflation_[i];
    last_errors = (last_value_ - last_fit_).max(-largest).min(largest) * inflation_;
    moves = (last_value_ - step.cleaned.array()).max(-largest).min(largest) - last_errors + errors;
  }

  /// The step becomes the last frame, with all its entries taken as fitted.
  void advance(const Step<Scalar>& step) {
    earlier_value_.swap(last_value_);
    last_value_ = step.cleaned;
    last_fit_ = step.low_rank;
  }

  /// Corrects an entry of the last frame that was not fitted.
  void correct(Index i, Scalar fit, Scalar error) {
    error = std::clamp(error, -largest, largest);
    last_value_[i] = fit + error;
    last_fit_[i] = last_value_[i] - error / inflation_[i];
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("earlier_value", earlier_value_);
    archive("last_value", last_value_);
    archive("last_fit", last_fit_);
  }

 private:
  static constexpr Scalar largest = SeenValues<Scalar>::largest;
  static constexpr Scalar least_unfitted = Scalar{1} / 256;

  Array earlier_value_;
  Array last_value_;
  Array last_fit_;   // The fit that included the value, so that their difference times the inflation is e₀.
  Array inflation_;  // 1 / (1 - leverage).
};

}  // namespace reprocs::detail
