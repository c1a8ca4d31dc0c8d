// Watches 24 sensors: fills an outage, and tells a spike from a lasting fault.
#include <cmath>
#include <iostream>

#include <reprocs/core/random.hpp>
#include <reprocs/instances.hpp>
#include <reprocs/monitor/monitor.hpp>

int main() {
  constexpr reprocs::Index sensors = 24;
  constexpr reprocs::Index rows = 1000;
  reprocs::Random random(1);
  const Eigen::MatrixXd mixing = random.normal_matrix<double>(sensors, 3);
  Eigen::MatrixXd table = 0.05 * random.normal_matrix<double>(sensors, rows);
  table += mixing.lazyProduct(random.normal_matrix<double>(3, rows));

  const double lost = table(2, 320);
  table.row(2).segment(300, 40).setConstant(std::nan(""));
  table(7, 450) += 3;
  table.row(11).segment(600, 150).array() += 2;

  reprocs::Adaptive<double> tracker(sensors);
  reprocs::GapFiller<double> filler(sensors);
  reprocs::AnomalyScorer<double> scorer(sensors);
  reprocs::EventDetector<double> detector(sensors);
  reprocs::Summarizer<double> summarizer(sensors);

  const auto report = [&](const std::vector<reprocs::Event>& events) {
    summarizer.count(events);
    for (const reprocs::Event& event : events) {
      std::cout << "row " << event.began << ": " << to_string(event.type);
      for (const reprocs::Reading& reading : event.channels) std::cout << ", sensor " << reading.channel;
      std::cout << '\n';
    }
  };

  for (reprocs::Index row = 0; row < rows; ++row) {
    const auto& step = tracker.push(table.col(row));
    const Eigen::VectorXd& filled = filler.push(table.col(row), step);
    if (row == 320) std::cout << "row 320: sensor 2 filled with " << filled[2] << "; it was " << lost << '\n';
    summarizer.push(table.col(row), step, scorer.push(table.col(row), step));
    report(detector.push(table.col(row), step));
  }
  report(detector.finish());

  const reprocs::Summary summary = summarizer.summary();
  std::cout << "rank " << summary.rank << " explains " << 100 * summary.explained << "%; the worst row is "
            << summary.worst_rows.front().row << '\n';
}
