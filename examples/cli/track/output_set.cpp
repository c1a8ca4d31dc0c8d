#include "output_set.hpp"

#include <algorithm>
#include <functional>

namespace reprocs::cli {

OutputFile* OutputSet::open(const std::string& path, OutputFile::Mode mode) {
  return path.empty() ? nullptr : &files_.emplace_back(path, mode);
}

RowWriter* OutputSet::write_table(OutputFile* file, const std::string& path, const Layout& layout, bool one_axis) {
  if (file == nullptr) return nullptr;
  return writers_.emplace_back(open_writer(*file, layout, {path, input_path_, float32_, one_axis})).get();
}

void OutputSet::flush() {
  for (OutputFile& file : files_) file.flush();
}

void OutputSet::sync() {
  for (OutputFile& file : files_) file.sync();
}

void OutputSet::commit(bool durably) {
  for (const std::unique_ptr<RowWriter>& writer : writers_) writer->finish();
  flush();
  for (OutputFile& file : files_) file.commit(durably);
}

void OutputSet::keep() {
  for (OutputFile& file : files_) file.keep();
}

bool OutputSet::take_back() {
  bool all = true;
  for (OutputFile& file : files_) all = file.take_back() && all;
  return all;
}

bool OutputSet::any_reader_gone() const {
  return std::any_of(files_.begin(), files_.end(), std::mem_fn(&OutputFile::reader_gone));
}

bool OutputSet::all_readers_gone() const {
  return std::all_of(files_.begin(), files_.end(), std::mem_fn(&OutputFile::reader_gone));
}

}  // namespace reprocs::cli
