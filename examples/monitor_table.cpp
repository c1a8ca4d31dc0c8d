// Watches 24 sensors: fills an outage, and tells a spike from a lasting fault.
#include <cmath>
#include <iostream>

#include <reprocs/core/random.hpp>
#include <reprocs/monitor/monitor.hpp>

namespace {

void print(const std::vector<reprocs::Event>& events) {
  for (const reprocs::Event& event : events) {
    std::cout << "row " << event.began << ": " << to_string(event.type);
    if (!event.channels.empty()) std::cout << ", sensor " << event.channels.front().channel;
    std::cout << '\n';
  }
}

}  // namespace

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

  reprocs::Monitor<double> monitor(sensors);
  for (reprocs::Index row = 0; row < rows; ++row) {
    const auto& result = monitor.push(table.col(row));
    if (row == 320) {
      std::cout << "row 320: sensor 2 filled with " << result.filled[2] << " +- " << result.uncertainty[2]
                << "; it was " << lost << '\n';
    }
    print(result.events);
  }
  print(monitor.finish());

  const reprocs::Summary summary = monitor.summary();
  std::cout << "rank " << summary.rank << " explains " << 100 * summary.explained
            << "%; incidents: " << summary.events.incidents << '\n';
}
