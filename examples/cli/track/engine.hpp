#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <reprocs/core/step.hpp>

namespace reprocs::cli {

/// What the command line says about the tracker.
struct TrackerSettings {
  std::string method = "adaptive";
  bool float32 = false;
  bool offline = false;
  bool freeze = false;
  int threads = 1;
  std::optional<Index> max_rank{};

  // The adaptive tracker's controls.
  std::optional<double> sensitivity{};
  std::optional<Index> memory{};
  std::optional<Index> patience{};

  // The papers' parameters.
  std::optional<Index> rank{};
  std::optional<Index> train{};
  std::optional<Index> window{};
  std::optional<Index> steps{};
  std::optional<double> threshold{};
  std::optional<double> noise_bound{};
};

/// Counts over the rows answered in this run.
struct Tally {
  std::int64_t changes = 0;
  std::int64_t undetermined = 0;
  Status last_status = Status::ok;
};

struct FinalModel {
  Matrix<double> basis;      ///< Orthonormal, in the input's units.
  Vector<double> strengths;  ///< The standard deviation along each direction, in model units.
  double noise = 0;          ///< In the same units.
};

/// Gets each row's result, once and in order. It may be empty.
using StepSink = std::function<void(const VectorView<double>& frame, const Step<double>& step)>;

/// Any of the library's trackers, with either scalar, online or offline.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void push(const MatrixView<double>& frames, const StepSink& sink) = 0;
  /// Answers the rows that are still held back.
  virtual void finish(const StepSink& sink) = 0;
  virtual void save(std::ostream& stream) const = 0;

  [[nodiscard]] virtual bool ready() const = 0;
  [[nodiscard]] virtual Index channels() const = 0;
  [[nodiscard]] virtual FrameIndex frames() const = 0;
  [[nodiscard]] virtual const Tally& tally() const = 0;
  /// During the warm-up, a model of the rows so far.
  [[nodiscard]] virtual FinalModel model() const = 0;
};

const std::vector<std::string>& method_names();

std::unique_ptr<Engine> make_engine(const TrackerSettings& settings, Index channels);

/// The tracker keeps the parameters that it was saved with.
std::unique_ptr<Engine> load_engine(const TrackerSettings& settings, std::istream& stream);

}  // namespace reprocs::cli
