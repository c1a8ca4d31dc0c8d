#include <bitset>
#include <cstdint>

#include "copy_rows.hpp"

// The first byte picks the options, and the rest is the table.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using reprocs::cli::Layout;
  if (size == 0) return 0;
  const std::bitset<8> choice(data[0]);
  reprocs::cli::ReadOptions options;
  options.lenient = choice[0];
  options.transpose = choice[1];
  if (choice[2]) options.header = choice[3];
  if (choice[4]) options.drop = {choice[3] ? "a" : "0..1"};
  if (choice[7]) {
    options.saved = Layout{{}, true, {"time", "a", "b"}, {Layout::passes_through, 0, 1}, {0}, {"a", "b"}};
    if (choice[3]) options.saved->header.clear();
  }
  reprocs::cli::fuzz::copy_rows({reinterpret_cast<const char*>(data) + 1, size - 1}, options);
  return 0;
}
