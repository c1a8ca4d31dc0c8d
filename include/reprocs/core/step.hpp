#pragma once

#include <cstdint>
#include <string_view>

#include <reprocs/core/types.hpp>

namespace reprocs {

enum class Status : std::uint8_t {
  ok,
  warming_up,    ///< There is no model yet; the frame is passed through.
  undetermined,  ///< Too few usable entries; the results hold the model's prediction.
  no_structure,  ///< The rank is 0, so each channel is judged alone.
  rank_capped,   ///< The data hold more directions than the rank may have.
};

constexpr std::string_view to_string(Status status) {
  switch (status) {
    case Status::warming_up:
      return "warming_up";
    case Status::undetermined:
      return "undetermined";
    case Status::no_structure:
      return "no_structure";
    case Status::rank_capped:
      return "rank_capped";
    case Status::ok:
      break;
  }
  return "ok";
}

/// One frame as a recovery policy sees it: every value is finite, and those at `missing` are 0.
template <class Scalar>
struct Frame {
  Eigen::Map<const Vector<Scalar>> values;
  const IndexList& missing;
  bool follows = false;  ///< It comes right after the last frame of the stream, which separate() does not promise.
  Index position = -1;   ///< Among the frames last shown to anticipate(); -1 if it is not one of them.
};

/// The split of one frame.
template <class Scalar>
struct Step {
  Vector<Scalar> low_rank;      ///< The model's fit, free of outliers and noise.
  Vector<Scalar> sparse;        ///< x̂: exactly zero off the support.
  Vector<Scalar> cleaned;       ///< ℓ̂: the input with outliers and gaps replaced.
  Vector<Scalar> coefficients;  ///< a, in model units.
  Vector<Scalar> residual;      ///< cleaned - low_rank, in model units.
  IndexList support;            ///< T̂: the outliers' channels.
  IndexList missing;
  IndexList kept;    ///< Too far from the fit to shape it, but not outliers: nothing vouches for another value.
  double noise = 0;  ///< This frame's own residual scale, in model units.
  double score = 0;  ///< Root mean square of input - low_rank over the observed entries, in model units.
  Status status = Status::warming_up;
  FrameIndex frame = 0;
  bool change_detected = false;
  FrameIndex change_began = 0;  ///< Where the change is thought to have begun, if one was detected.
  IndexList absorbed;           ///< Channels whose lasting outlier has just become their new normal.

  /// The input with only its gaps replaced.
  [[nodiscard]] Vector<Scalar> filled(const VectorView<Scalar>& input) const {
    Vector<Scalar> result = input;
    for (const Index channel : missing) result[channel] = cleaned[channel];
    return result;
  }

  /// Whether one of its frame-sized vectors begins at `data`.
  [[nodiscard]] bool holds(const Scalar* data) const {
    return data != nullptr &&
           (data == low_rank.data() || data == sparse.data() || data == cleaned.data() || data == residual.data());
  }

  /// Takes all the memory that frames of this size can need.
  void reserve(Index channels, Index rank) {
    for (Vector<Scalar>* part : {&low_rank, &sparse, &cleaned, &residual}) {
      if (part->size() != channels) part->setZero(channels);
    }
    if (coefficients.size() != rank) coefficients.setZero(rank);
    support.reserve(static_cast<std::size_t>(channels));
    kept.reserve(static_cast<std::size_t>(channels));
    absorbed.reserve(static_cast<std::size_t>(channels));
    missing.reserve(static_cast<std::size_t>(channels));
  }
};

}  // namespace reprocs
