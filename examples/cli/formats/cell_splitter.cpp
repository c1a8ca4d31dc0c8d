#include "cell_splitter.hpp"

#include <new>

namespace reprocs::cli {

CellSplitter::CellSplitter(char delimiter) : delimiter_(delimiter) {
  csv_init(&parser_, 0);
  csv_set_blk_size(&parser_, 1 << 18);  // Its buffer grows by this much, and not by doubling.
}

std::optional<std::string_view> CellSplitter::unquote(std::string_view piece, std::string_view after) {
  using Found = std::optional<std::string_view>;
  const auto on_cell = [](void* text, std::size_t size, void* found) {
    static_cast<Found*>(found)->emplace(static_cast<const char*>(text), size);
  };
  // Where runs of spaces part the cells, a tab does too.
  csv_set_delim(&parser_, static_cast<unsigned char>(delimiter_ == ' ' && after == "\t" ? '\t' : delimiter_));
  Found cell;
  for (const std::string_view part : {piece, after}) {
    if (csv_parse(&parser_, part.data(), part.size(), on_cell, nullptr, &cell) < part.size()) throw std::bad_alloc();
  }
  in_quotes_ = !cell;
  return cell;
}

void CellSplitter::reset() {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  in_quotes_ = false;
}

std::vector<Record> split_records(const std::vector<Line>& lines, char delimiter, bool one_line_each) {
  CellSplitter splitter(delimiter);
  std::vector<Record> records;
  Record record;
  for (const Line& line : lines) {
    if (record.line == 0) record.line = line.number;
    record.closed = splitter.split(line.text, line.end, [&record](const Cell& cell) {
      if (record.cells.empty()) record.begins_quoted = cell.quoted;
      if (record.cells.size() <= most_table_columns) record.cells.emplace_back(cell.unpadded());
    });
    if (!record.closed && !one_line_each && &line != &lines.back()) continue;
    splitter.reset();
    if (!record.cells.empty() || !record.closed) records.push_back(std::move(record));
    record = {};
  }
  return records;
}

}  // namespace reprocs::cli
