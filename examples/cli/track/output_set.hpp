#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "examples/cli/formats/row_writer.hpp"
#include "examples/cli/output_file.hpp"

namespace reprocs::cli {

/// The open outputs of a run, which are flushed, committed or taken back together.
class OutputSet {
 public:
  OutputSet(std::string input_path, bool float32) : input_path_(std::move(input_path)), float32_(float32) {}

  /// Each returns null for an empty path.
  OutputFile* open(const std::string& path, OutputFile::Mode mode = OutputFile::Mode::replace);
  RowWriter* write_table(OutputFile* file, const std::string& path, const Layout& layout, bool one_axis = false);

  void flush();
  void sync();
  void commit(bool durably);
  /// As for OutputFile.
  void keep();
  bool take_back();

  [[nodiscard]] bool any_reader_gone() const;
  [[nodiscard]] bool all_readers_gone() const;

 private:
  std::string input_path_;
  bool float32_;
  std::deque<OutputFile> files_;
  std::vector<std::unique_ptr<RowWriter>> writers_;
};

}  // namespace reprocs::cli
