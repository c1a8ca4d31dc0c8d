#include "cell_splitter.hpp"

namespace reprocs::cli {

CellSplitter::CellSplitter(char delimiter) : delimiter_(delimiter) {
  csv_init(&parser_, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  csv_set_blk_size(&parser_, 1 << 18);  // Its buffer grows by this much, and not by doubling.
}

std::string_view CellSplitter::with_plain_spaces(std::string_view line) {
  if (delimiter_ != ' ' || line.find('\t') == std::string_view::npos) return line;
  spaced_ = line;
  std::replace(spaced_.begin(), spaced_.end(), '\t', ' ');
  return spaced_;
}

std::vector<Record> split_records(const std::vector<Line>& lines, char delimiter, bool one_line_each) {
  CellSplitter splitter(delimiter);
  std::vector<Record> records;
  Record record;
  for (const Line& line : lines) {
    if (record.line == 0) record.line = line.number;
    record.closed = splitter.split(line.text, [&record](std::string_view cell) {
      if (record.cells.size() <= most_table_columns) record.cells.emplace_back(cell);
    });
    if (!record.closed && !one_line_each && &line != &lines.back()) continue;
    splitter.reset();
    if (!record.cells.empty() || !record.closed) records.push_back(std::move(record));
    record = {};
  }
  return records;
}

}  // namespace reprocs::cli
