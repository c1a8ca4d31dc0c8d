#pragma once

#include <cmath>
#include <iomanip>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <reprocs/core/random.hpp>

#include "process.hpp"
#include "scratch.hpp"

namespace reprocs::cli::testing {

/// A test of the built command on a plant's log: 24 noisy sensors of rank 3, with a spike, a fault and a gap.
class Plant : public Scratch {
 protected:
  static constexpr Index rows = 700;
  static constexpr Index sensors = 24;
  static constexpr Index spike_row = 400;
  static constexpr Index fault_row = 500;
  static constexpr Index fault_rows = 40;
  static constexpr Index gap_row = 600;
  static constexpr double noise = 0.01;

  Plant() {
    Random random(7);
    // Drawn apart, since compilers evaluate a product's sides in different orders.
    const Matrix<double> loadings = random.normal_matrix<double>(3, sensors);
    truth = random.normal_matrix<double>(rows, 3) * loadings;
    observed = truth + noise * random.normal_matrix<double>(rows, sensors);
    observed(spike_row, 7) += 10;
    observed.col(3).segment(fault_row, fault_rows).array() += 5;
    observed(gap_row, 11) = std::numeric_limits<double>::quiet_NaN();
    put("plant.csv", header() + csv(0, rows));
  }

  static std::string stamp(Index row) {
    std::ostringstream text;
    text << "2026-03-01 " << std::setfill('0') << std::setw(2) << row / 60 << ':' << std::setw(2) << row % 60;
    return text.str();
  }

  [[nodiscard]] std::string header() const {
    std::string line = "time";
    for (const Index sensor : order) line += ",pump" + std::to_string(sensor);
    return line + '\n';
  }

  [[nodiscard]] std::string csv(Index first, Index end) const {
    std::ostringstream text;
    text << std::setprecision(17);
    for (Index row = first; row < end; ++row) {
      text << stamp(row);
      for (const Index sensor : order) text << ',' << observed(row, sensor);
      text << '\n';
    }
    return text.str();
  }

  [[nodiscard]] Outcome run(const std::string& arguments, const std::string& input = "") const {
    Process process(path("."), arguments);
    process.send(input);
    process.close_input();
    return process.wait();
  }

  /// Runs `reprocs track`, which must succeed, and returns its standard output.
  std::string track(const std::string& arguments, const std::string& input = "") const {
    const Outcome outcome = run("track " + arguments, input);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  /// Each event as "row type channel".
  static std::vector<std::string> digest(const std::string& json_lines) {
    std::vector<std::string> events;
    for (const std::string& line : lines_of(json_lines)) {
      const auto event = nlohmann::json::parse(line);
      events.push_back(event["row"].dump() + ' ' + event["type"].get<std::string>());
      for (const auto& channel : event.value("channels", nlohmann::json::array())) {
        events.back() += ' ' + channel["name"].get<std::string>();
      }
    }
    return events;
  }

  Matrix<double> truth;
  Matrix<double> observed;
  /// The sensors that `header` and `csv` write.
  IndexList order{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};
};

}  // namespace reprocs::cli::testing
