#pragma once

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <reprocs/monitor/result.hpp>
#include <reprocs/monitor/summary.hpp>

namespace reprocs {
struct CommandState;
}  // namespace reprocs

namespace reprocs::cli {

/// The work that a run's outputs and its state call for, beyond tracking.
struct Needs {
  bool scores = false;
  bool fills = false;
  bool resumable = false;    ///< A later run may go on, offline or not.
  bool hold_spikes = false;  ///< Events may wait for later rows.
};

/// What the command line says about the tracker and the monitor.
struct TrackerSettings {
  std::string method = "adaptive";
  bool float32 = false;
  bool offline = false;
  bool freeze = false;
  int threads = 1;
  std::optional<Index> max_rank{};
  std::optional<Index> period{};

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

  Needs needs{};
};

struct FinalModel {
  Matrix<double> basis;      ///< Orthonormal, in the input's units.
  Vector<double> strengths;  ///< The standard deviation along each direction, in model units.
  double noise = 0;          ///< In the same units.
  std::string rank_limit{};  ///< What keeps the rank from growing, for a message.
};

using ResultSink = MonitorSink<double>;

/// A Monitor over any of the library's trackers, with either scalar, online or offline.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void push(const MatrixView<double>& rows, const ResultSink& sink) = 0;
  /// Answers the rows that still wait, ending the warm-up if need be, and returns the events that were held.
  virtual std::vector<Event> finish(const ResultSink& sink) = 0;
  virtual void save(std::ostream& stream) const = 0;

  [[nodiscard]] virtual bool ready() const = 0;
  [[nodiscard]] virtual Index channels() const = 0;
  [[nodiscard]] virtual Index rows() const = 0;  ///< The next row's number.
  /// These two cover this run's rows.
  [[nodiscard]] virtual const Tally& tally() const = 0;
  [[nodiscard]] virtual Summary summary() const = 0;
  /// During the warm-up, a model of the rows so far.
  [[nodiscard]] virtual FinalModel model() const = 0;
};

std::unique_ptr<Engine> make_engine(const TrackerSettings& settings, Index channels);

/// Reads the monitor that follows `state`. It keeps the parameters that it was saved with, and if frozen starts over.
std::unique_ptr<Engine> load_engine(const TrackerSettings& settings, const CommandState& state, std::istream& stream);

}  // namespace reprocs::cli
