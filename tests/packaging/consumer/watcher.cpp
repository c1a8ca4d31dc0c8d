// Links reprocs::compiled, and needs no macro for it.
#include <reprocs/monitor/monitor.hpp>

int main() {
  reprocs::Monitor<double> monitor(8);
  for (int row = 0; row < 250; ++row) monitor.push(Eigen::VectorXd::Random(8));
  return monitor.trained() ? 0 : 1;
}
