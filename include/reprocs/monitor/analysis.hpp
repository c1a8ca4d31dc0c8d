#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <reprocs/io/archive.hpp>
#include <reprocs/monitor/event.hpp>
#include <reprocs/monitor/evidence.hpp>
#include <reprocs/monitor/options.hpp>
#include <reprocs/monitor/summary.hpp>

namespace reprocs::detail {

/// What a monitor's parts make of one row.
struct Verdict {
  double score = 0;
  double threshold = 0;
  Values estimates;  ///< Only the entries at gaps mean anything, here and in `errors`.
  Values errors;
  std::vector<Event> events;
};

/// Gets a row again, with the offline estimates of its gaps and outliers and their standard errors.
using FillSink = std::function<void(const Evidence& row, const Values& estimates, const Values& errors)>;

class Parts;

/// All of a Monitor but its tracker. It hides `Parts`, whose headers are slow to compile, from programs that link
/// reprocs::compiled.
class Analysis {
 public:
  Analysis();
  Analysis(Index channels, const MonitorOptions& options);
  Analysis(const Analysis& other);
  Analysis(Analysis&& other) noexcept;
  Analysis& operator=(const Analysis& other);
  Analysis& operator=(Analysis&& other) noexcept;
  ~Analysis();

  /// Writes the score and the events, and the fills if `fill` is set. The options may turn either off.
  void push(const Evidence& row, bool fill, Verdict& verdict);
  /// Appends the events that are still held.
  void finish(std::vector<Event>& events);

  void push_offline(const Evidence& row, const FillSink& sink);
  void finish_offline(const FillSink& sink);
  [[nodiscard]] Index waiting_offline() const;

  void start_over();
  void restart_summary(Index row);
  void limit_to(bool scores, bool fills);

  [[nodiscard]] const MonitorOptions& options() const { return options_; }
  [[nodiscard]] bool trained() const;
  [[nodiscard]] Summary summary() const;

  void serialize(Writer& archive, Index channels);
  void serialize(Reader& archive, Index channels);

 private:
  MonitorOptions options_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace reprocs::detail
