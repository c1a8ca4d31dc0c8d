#include "findings.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t listed_changes = 10;

/// The columns "Row" and, if the table has timestamps, "Time".
TextTable rows_table(const std::vector<Index>& rows, const Timestamps& timestamps) {
  const bool timed = std::any_of(rows.begin(), rows.end(), [&](Index row) { return !timestamps.at(row).empty(); });
  TextTable table{{"Row", "Time"}};
  for (const Index row : rows) table.push_back({concat(row), timestamps.at(row)});
  for (std::vector<std::string>& cells : table) cells.resize(timed ? 2 : 1);
  return table;
}

std::size_t characters_in(const std::string& text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

std::string aligned(const TextTable& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(printable(row[i])));
  }
  std::string text;
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      text += "  " + cell + (i + 1 < row.size() ? std::string(widths[i] - characters_in(cell), ' ') : "\n");
    }
  }
  return text;
}

}  // namespace

std::string rounded(double value) {
  const double size = std::abs(value);
  return size >= 999.5 && size < 1e7 ? concat(std::llround(value)) : concat(std::setprecision(3), value);
}

std::vector<std::pair<std::string, std::string>> headlines(const Findings& findings) {
  const Summary& summary = findings.summary;
  return {{"Rows", concat(summary.rows)},
          {"Channels", concat(findings.names.size())},
          {"Gaps", concat(summary.gaps)},
          {"Rank", concat(findings.model.basis.cols())},
          {"Explained", concat(std::round(1000 * summary.explained) / 10, '%')},
          {"Changes", concat(summary.events.changes)},
          {"Rows with spikes", concat(summary.events.outliers)},
          {"Lasting faults", concat(summary.events.faults)}};
}

std::vector<std::string> caveats(const Tally& tally) {
  std::vector<std::string> found;
  if (tally.undetermined > 0) {
    found.push_back(count_of(tally.undetermined, "row") + " had too few usable values, and got the model's prediction");
  }
  if (tally.last_status == Status::no_structure) {
    found.emplace_back("no low-rank structure was found, so each channel was judged alone");
  }
  if (tally.last_status == Status::rank_capped) {
    found.emplace_back("the data hold more directions than the rank may have; --max-rank raises the cap");
  }
  return found;
}

TextTable changes_table(const Findings& findings) {
  const std::vector<Index>& changes = findings.summary.changes;
  const auto listed = static_cast<std::ptrdiff_t>(std::min(changes.size(), listed_changes));
  return rows_table({changes.end() - listed, changes.end()}, findings.timestamps);
}

TextTable worst_rows_table(const Findings& findings) {
  std::vector<Index> rows;
  for (const ScoredRow& worst : findings.summary.worst_rows) rows.push_back(worst.row);
  TextTable table = rows_table(rows, findings.timestamps);
  table.front().emplace_back("Score");
  for (std::size_t i = 0; i < rows.size(); ++i) table[i + 1].push_back(rounded(findings.summary.worst_rows[i].score));
  return table;
}

TextTable worst_channels_table(const Findings& findings) {
  TextTable table{{"Channel", "Alerts", "Peak sigmas"}};
  for (const ChannelRecord& worst : findings.summary.worst_channels) {
    table.push_back({detail::at(findings.names, worst.channel), concat(worst.alerts), rounded(worst.peak_sigmas)});
  }
  return table;
}

std::string summary_text(const Findings& findings) {
  TextTable figures;
  for (const auto& [label, value] : headlines(findings)) figures.push_back({label, value});
  std::string text = "Summary\n" + aligned(figures);
  const auto add_section = [&text](std::string_view title, const TextTable& table) {
    if (table.size() > 1) text += concat('\n', title, '\n', aligned(table));
  };
  add_section("Latest changes", changes_table(findings));
  add_section("Worst rows", worst_rows_table(findings));
  add_section("Worst channels", worst_channels_table(findings));
  for (const std::string& caveat : caveats(findings.tally)) text += "\nNote: " + caveat + ".\n";
  return text;
}

}  // namespace reprocs::cli
