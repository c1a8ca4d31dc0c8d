#include "row_writer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>

#include "cells.hpp"
#include "examples/cli/messages.hpp"
#include "npy_header.hpp"

namespace reprocs::cli {
namespace {

std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

template <class Real>
class NpyWriter final : public RowWriter {
 public:
  NpyWriter(OutputFile& file, const Layout& layout, bool one_axis)
      : file_(file), order_(layout.channels_in_order()), row_(order_.size()) {
    for (std::size_t i = 0; i < order_.size(); ++i) in_order_ = in_order_ && order_[i] == i;
    header_.type = concat(std::endian::native == std::endian::little ? '<' : '>', 'f', sizeof(Real));
    header_.shape = {0};
    if (!one_axis) header_.shape.push_back(order_.size());
    file_.rewrite_start(format_npy_header(header_));  // A pipe is refused now, and not after the work.
  }

  void write(std::span<const double> values, const TextCells& /*text*/) override {
    const auto stored = [](double value) { return static_cast<Real>(std::isnan(value) ? 0 : value); };
    if (in_order_) {  // Only this loop is vectorised.
      std::transform(values.data(), values.data() + row_.size(), row_.begin(), stored);
    } else {
      for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = stored(values[order_[i]]);
    }
    file_.write({reinterpret_cast<const char*>(row_.data()), row_.size() * sizeof(Real)});
    ++header_.shape.front();
  }

  [[nodiscard]] bool has_empty_cells() const override { return false; }
  void finish() override { file_.rewrite_start(format_npy_header(header_)); }

 private:
  OutputFile& file_;
  std::vector<std::size_t> order_;
  std::vector<Real> row_;
  bool in_order_ = true;
  NpyHeader header_;
};

template <class Real>
class TextWriter final : public RowWriter {
 public:
  TextWriter(OutputFile& file, const Layout& layout, const Dialect& dialect)
      : file_(file), channel_of_(layout.channel_of), dialect_(dialect) {
    if (dialect.byte_order_mark) line_ = "\xEF\xBB\xBF";
    if (layout.has_header) {
      for (const std::string& name : layout.header) add_text(name);
      end_line();
    }
    file_.write_heading(line_);
  }

  void write(std::span<const double> values, const TextCells& text) override {
    line_.clear();
    auto next_text = text.begin();
    for (const std::size_t channel : channel_of_) {
      if (channel == Layout::passes_through) {
        add_text(*next_text++);
      } else if (std::isnan(values[channel])) {
        add_text(dialect_.delimiter == ' ' ? "NaN" : "");
      } else {
        append_number(line_, static_cast<Real>(values[channel]), dialect_.decimal);
        line_ += dialect_.delimiter;
      }
    }
    end_line();
    file_.write(line_);
  }

 private:
  void add_text(const std::string& cell) {
    if (is_formula(cell, dialect_)) return add_text('\'' + cell);
    append_text(line_, cell, dialect_.delimiter);
    line_ += dialect_.delimiter;
  }

  void end_line() {
    if (!line_.empty()) line_.pop_back();
    line_ += dialect_.crlf ? "\r\n" : "\n";
  }

  OutputFile& file_;
  std::vector<std::size_t> channel_of_;
  Dialect dialect_;
  std::string line_;
};

Dialect output_dialect(Dialect dialect, const WriteOptions& options) {
  const std::string extension = extension_of(options.path);
  const bool blank_delimiter = dialect.delimiter == '\t' || dialect.delimiter == ' ';
  if (extension != extension_of(options.input_path)) {
    if (extension == ".tsv") dialect.delimiter = '\t';
    if (extension == ".csv" && blank_delimiter) dialect.delimiter = ',';
  }
  if (dialect.delimiter == dialect.decimal) dialect.delimiter = ';';
  return dialect;
}

template <class Real>
std::unique_ptr<RowWriter> open_writer_of(OutputFile& file, const Layout& layout, const WriteOptions& options) {
  if (is_npy_path(options.path)) return std::make_unique<NpyWriter<Real>>(file, layout, options.one_axis);
  return std::make_unique<TextWriter<Real>>(file, layout, output_dialect(layout.dialect, options));
}

}  // namespace

bool is_npy_path(const std::string& path) { return extension_of(path) == ".npy"; }

void require_known_format(const NamedPath& output, const std::string& input_path) {
  const std::vector<std::string> known{".npy", ".csv", ".tsv", ".txt", ".dat", "", extension_of(input_path)};
  if (std::find(known.begin(), known.end(), extension_of(output.path)) != known.end()) return;
  throw UsageError(output.option, ' ', output.path, ": the extension must be .npy, .csv, .tsv or .txt");
}

std::unique_ptr<RowWriter> open_writer(OutputFile& file, const Layout& layout, const WriteOptions& options) {
  return (options.float32 ? open_writer_of<float> : open_writer_of<double>)(file, layout, options);
}

}  // namespace reprocs::cli
