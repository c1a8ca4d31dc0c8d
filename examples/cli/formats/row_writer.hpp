#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "examples/cli/output_file.hpp"
#include "layout.hpp"

namespace reprocs::cli {

/// Writes rows as `.npy` or as text, with the columns of a layout.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  /// `values` has an entry for each channel. An array leaves the text out, and has 0 where text has a gap.
  virtual void write(std::span<const double> values, const TextCells& text) = 0;
  [[nodiscard]] virtual bool has_empty_cells() const { return true; }
  /// Call it after the last row.
  virtual void finish() {}
};

struct WriteOptions {
  std::string path;        ///< Its extension picks the format.
  std::string input_path;  ///< The same extension as this one means the same dialect.
  bool float32 = false;
  bool one_axis = false;  ///< An array of one column has the shape (rows,).
};

bool is_npy_path(const std::string& path);

/// Throws UsageError if the extension names a format that cannot be written.
void require_known_format(const NamedPath& output, const std::string& input_path);

std::unique_ptr<RowWriter> open_writer(OutputFile& file, const Layout& layout, const WriteOptions& options);

}  // namespace reprocs::cli
