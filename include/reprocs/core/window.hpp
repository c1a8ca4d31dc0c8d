#pragma once

#include <algorithm>
#include <vector>

#include <reprocs/core/history.hpp>
#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs {

/// What the window keeps of a frame besides its coefficients and residual.
struct FrameRecord {
  FrameIndex frame = 0;
  double noise = 0;    ///< Step::noise.
  Index inliers = 0;   ///< Entries that were neither outliers, kept nor missing; 0 if the frame was undetermined.
  Index observed = 0;  ///< Entries that were not missing.

  template <class Archive>
  void serialize(Archive& archive) {
    archive("frame", frame);
    archive("noise", noise);
    archive("inliers", inliers);
    archive("observed", observed);
  }
};

/// The frames since the last boundary, which is what detectors and updates see.
///
/// The model stands still within a window, so the papers' L̂ is basis * coefficients() + residuals(). Keeping the two
/// parts apart saves every policy a projection, and the cancellation that comes with it.
template <class Scalar>
class Window {
 public:
  Window() = default;
  Window(Index channels, Index length, Index history)
      : residuals_(Matrix<Scalar>::Zero(channels, length)),
        coefficients_(0, length),
        records_(static_cast<std::size_t>(length)),
        history_(channels, history) {}

  [[nodiscard]] Index channels() const { return residuals_.rows(); }
  [[nodiscard]] Index length() const { return residuals_.cols(); }  ///< α.
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool full() const { return size_ == length(); }

  /// Rank by size(), in model units. Zero for an undetermined frame.
  [[nodiscard]] MatrixView<Scalar> coefficients() const { return coefficients_.leftCols(size_); }

  /// Channels by size(), in model units. Zero at outliers and gaps.
  [[nodiscard]] MatrixView<Scalar> residuals() const { return residuals_.leftCols(size_); }

  [[nodiscard]] const FrameRecord& record(Index position) const { return detail::at(records_, position); }
  [[nodiscard]] FrameIndex first_frame() const { return record(0).frame; }

  /// Raw frames and their supports. It reaches back past the boundary, as far as TrackerOptions::history asks.
  [[nodiscard]] const History<Scalar>& history() const { return history_; }
  [[nodiscard]] History<Scalar>& history() { return history_; }

  void append(const Frame<Scalar>& frame, const Step<Scalar>& step, int threads = 1) {
    const Index observed = channels() - detail::count(frame.missing);
    const bool usable = step.status != Status::undetermined;
    if (usable) {
      coefficients_.col(size_) = step.coefficients;
      detail::copy_rows(step.residual.data(), channels(), &residuals_(0, size_), threads);
    } else {
      coefficients_.col(size_).setZero();
      residuals_.col(size_).setZero();
    }
    const Index inliers = usable ? observed - detail::count(step.support) - detail::count(step.kept) : 0;
    detail::at(records_, size_++) = {step.frame, step.noise, inliers, observed};
    history_.append(frame, step, threads);
  }

  /// Starts the next window, for a model of this rank.
  void restart(Index rank) {
    size_ = 0;
    if (coefficients_.rows() != rank) coefficients_.setZero(rank, length());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive("residuals", residuals_);
    archive("coefficients", coefficients_);
    archive("records", records_);
    archive("size", size_);
    archive("history", history_);
    archive.expect(coefficients_.cols() == length() && detail::count(records_) == length() && size_ >= 0 &&
                       size_ < std::max<Index>(length(), 1) && history_.channels() == channels(),
                   "the window");
  }

 private:
  Matrix<Scalar> residuals_;
  Matrix<Scalar> coefficients_;
  std::vector<FrameRecord> records_;
  Index size_ = 0;
  History<Scalar> history_;
};

/// The window that a tracker hands to its policies. One that takes it by this type can read the newest frame's whole
/// step, and compiles only beside a recovery policy with that `StepType`.
template <class Scalar, class StepType = Step<Scalar>>
class StepWindow : public Window<Scalar> {
 public:
  using Window<Scalar>::Window;

  /// Valid only while the tracker calls a policy.
  [[nodiscard]] const StepType& latest() const { return *latest_; }
  void set_latest(const StepType& step) { latest_ = &step; }

 private:
  const StepType* latest_ = nullptr;
};

}  // namespace reprocs
