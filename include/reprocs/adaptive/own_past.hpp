#pragma once

#include <cstdint>

#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// What each channel's last row adds to the fit f that the other channels give it: the error e = y - f is expected to
/// be ρ e₀ - γ (f - f₀). With ρ = γ = 0 that trusts the fit alone, and with ρ = γ = 1 the last value alone.
template <class Scalar>
class OwnPast {
 public:
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;

  OwnPast() = default;
  explicit OwnPast(Index channels)
      : persistence_(Array::Zero(channels)), inertia_(persistence_), sums_(Sums::Zero(channels, terms)) {}

  [[nodiscard]] Index channels() const { return persistence_.size(); }
  [[nodiscard]] const Array& persistence() const { return persistence_; }  ///< ρ.
  [[nodiscard]] const Array& inertia() const { return inertia_; }          ///< γ.

  /// Least squares for ρ and γ, from e₀, f₀ - f and e, each in units of the bound on e.
  void add(const Array& past, const Array& move, const Array& error, Scalar weight) {
    sums_.col(past_past) += weight * past.square();
    sums_.col(past_move) += weight * past * move;
    sums_.col(move_move) += weight * move.square();
    sums_.col(past_error) += weight * past * error;
    sums_.col(move_error) += weight * move * error;
  }

  /// Solves for ρ and γ, each from 0 to 1, and keeps this share of the sums.
  void refresh(Scalar kept) {
    const auto past = sums_.col(past_past) + ridge;
    const auto move = sums_.col(move_move) + ridge;
    const auto share = sums_.col(past_move) / move;
    persistence_ =
        ((sums_.col(past_error) - share * sums_.col(move_error)) / (past - share * sums_.col(past_move)).max(ridge))
            .max(Scalar{0})
            .min(Scalar{1});
    inertia_ = (sums_.col(move_error) / move - share * persistence_).max(Scalar{0}).min(Scalar{1});
    persistence_ = ((sums_.col(past_error) - inertia_ * sums_.col(past_move)) / past).max(Scalar{0}).min(Scalar{1});
    sums_ = sums_ * kept + negligible;  // Subnormal numbers are slow.
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("persistence", persistence_);
    archive("inertia", inertia_);
    archive("sums", sums_);
    archive.expect(inertia_.size() == channels() && sums_.rows() == channels(), "the channels' past");
  }

 private:
  enum Term : std::uint8_t { past_past, past_move, move_move, past_error, move_error, terms };
  using Sums = Eigen::Array<Scalar, Eigen::Dynamic, terms, Eigen::ColMajor>;

  static constexpr Scalar ridge = Scalar{0.02F};  // Half a frame of Gaussian errors.
  static constexpr Scalar negligible = Scalar{1e-18F};

  Array persistence_;
  Array inertia_;
  Sums sums_;
};

}  // namespace reprocs::detail
