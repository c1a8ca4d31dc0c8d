#pragma once

#include <deque>
#include <utility>

#include <reprocs/core/step.hpp>
#include <reprocs/core/types.hpp>

namespace reprocs::detail {

/// Where a Smoother keeps the vectors of the frames that wait, first in and first out.
template <class Scalar>
class FrameStore {
 public:
  /// `step` is null if only the frame will be needed.
  void put(const VectorView<Scalar>& frame, const Step<Scalar>* step) {
    Held& held = held_.emplace_back(std::move(taken_));
    held.frame = frame;
    if (step != nullptr) held.step = *step;
  }

  /// Gives `step` the vectors that were put. The frame is valid until the next call.
  VectorView<Scalar> take(Step<Scalar>& step) {
    taken_ = std::move(held_.front());
    held_.pop_front();
    std::swap(step, taken_.step);
    return taken_.frame;
  }

 private:
  struct Held {
    Vector<Scalar> frame;
    Step<Scalar> step;
  };

  std::deque<Held> held_;
  Held taken_;
};

}  // namespace reprocs::detail
