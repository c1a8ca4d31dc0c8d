#include "row_reader.hpp"

#include <algorithm>

#include "gap_markers.hpp"
#include "npy_header.hpp"
#include "npy_reader.hpp"
#include "table_reader.hpp"

namespace reprocs::cli {
namespace {

/// Either format, with the gap markers that the user named made gaps, and any others pointed out.
class MarkedReader final : public RowReader {
 public:
  explicit MarkedReader(std::unique_ptr<RowReader> format) : format_(std::move(format)), search_(format_->layout()) {}

  [[nodiscard]] const Layout& layout() const override { return format_->layout(); }
  [[nodiscard]] bool live() const override { return format_->live(); }

  bool read(Block& block) override {
    constexpr std::size_t live_rows_per_report = 256;  // Enough for the channels to show their ranges.
    const bool more = format_->read(block);
    blank_markers(layout().markers, layout().channels(), block);
    search_.add(block);
    unreported_rows_ += block.rows;
    if (!more || (live() && unreported_rows_ >= live_rows_per_report)) {
      search_.report();
      unreported_rows_ = 0;
    }
    return more;
  }

 private:
  std::unique_ptr<RowReader> format_;
  MarkerSearch search_;
  std::size_t unreported_rows_ = 0;
};

}  // namespace

std::size_t Block::reserve(std::size_t channels) {
  constexpr std::size_t values_in_cache = 1 << 15;
  constexpr std::size_t most_values = 1 << 26;
  const std::size_t for_products = std::clamp<std::size_t>(most_values / channels, 1, 32);
  const std::size_t capacity = std::clamp<std::size_t>(values_in_cache / channels, for_products, 1024);
  rows = 0;
  values.resize(capacity * channels);
  text.resize(capacity);
  return capacity;
}

std::unique_ptr<RowReader> open_reader(InputFile& input, const ReadOptions& options) {
  if (input.name().ends_with(".npy") || input.starts_with(npy_magic)) {
    return std::make_unique<MarkedReader>(std::make_unique<NpyReader>(input, options));
  }
  return std::make_unique<MarkedReader>(std::make_unique<TableReader>(input, options));
}

}  // namespace reprocs::cli
