// Both translation units include the whole library, so a definition that lacks `inline` fails to link.
#include <iostream>

#include "spike.hpp"

int main() {
  const bool found = outliers_of_spiked_frame(7) == reprocs::IndexList{7};
  std::cout << (found ? "found" : "missed") << " the spike\n";
  return found ? 0 : 1;
}
