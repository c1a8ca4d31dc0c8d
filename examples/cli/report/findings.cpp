#include "findings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iomanip>

#include "examples/cli/messages.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t listed_changes = 10;
constexpr std::size_t listed_rows = 5;
constexpr std::size_t most_listed_incidents = 20;
constexpr std::size_t most_culprits = 3;
constexpr double least_share_of_the_first = 0.2;  // A channel with less of the blame would only distract.

/// Its timestamp, or else its number.
std::string moment(const Findings& findings, Index row) {
  const std::string stamp = findings.timestamps.at(row);
  return stamp.empty() ? concat("row ", row) : stamp;
}

/// The columns "Row" and, if the table has timestamps, "Time".
TextTable rows_table(const std::vector<Index>& rows, const Timestamps& timestamps) {
  const bool timed = std::any_of(rows.begin(), rows.end(), [&](Index row) { return !timestamps.at(row).empty(); });
  TextTable table{{"Row", "Time"}};
  for (const Index row : rows) table.push_back({concat(row), timestamps.at(row)});
  for (std::vector<std::string>& cells : table) cells.resize(timed ? 2 : 1);
  return table;
}

std::size_t characters_in(const std::string& text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), std::not_fn(continues_a_character)));
}

std::string aligned(const TextTable& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters_in(printable(row[i], longest_cell)));
  }
  std::string text;
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i], longest_cell);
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

std::string percent(double share) { return concat(std::llround(100 * share), '%'); }

std::string channel_name(const Findings& findings, Index channel) {
  const std::string& name = detail::at(findings.names, channel);
  return name.find_first_not_of("0123456789") == std::string::npos ? "channel " + name : name;
}

std::vector<const Incident*> worst_incidents(const Findings& findings, std::size_t most) {
  std::vector<const Incident*> worst;
  for (const Incident& incident : findings.summary.incidents) worst.push_back(&incident);
  std::stable_sort(worst.begin(), worst.end(), [](const Incident* left, const Incident* right) {
    return std::pair(!left->ended, left->peak) > std::pair(!right->ended, right->peak);
  });
  worst.resize(std::min(worst.size(), most));
  std::sort(worst.begin(), worst.end());
  return worst;
}

std::vector<const Incident*> listed_incidents(const Findings& findings) {
  return worst_incidents(findings, most_listed_incidents);
}

std::string verdict(const Findings& findings) {
  const Summary& summary = findings.summary;
  // One that began in an earlier run is listed, but was counted there.
  const Index count = std::max(summary.events.incidents, detail::count(summary.incidents));
  const bool open = !summary.incidents.empty() && !summary.incidents.back().ended;
  const bool cut = count > Index{most_listed_incidents};
  return concat(count == 0 ? "No incident" : count_of(count, "incident"), " in ", count_of(summary.rows, "row"),
                open ? count == 1 ? ", still going on" : ", the last still going on" : "",
                cut ? concat("; the worst ", most_listed_incidents, " are listed") : "");
}

std::string period_of(const Findings& findings, const Incident& incident) {
  return concat("from ", moment(findings, incident.began),
                incident.ended ? " to " + moment(findings, *incident.ended) : " on");
}

std::vector<Reading> culprits(const Incident& incident) {
  std::vector<Reading> channels = incident.channels;
  channels.resize(std::min(channels.size(), most_culprits));
  while (channels.size() > 1 && channels.back().share < least_share_of_the_first * channels.front().share)
    channels.pop_back();
  return channels;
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

std::vector<std::string> caveats(const Tally& tally, const FinalModel& model) {
  std::vector<std::string> found;
  if (tally.undetermined > 0) {
    found.push_back(count_of(tally.undetermined, "row") + " had too few usable values, and got the model's prediction");
  }
  if (tally.last_status == Status::no_structure) {
    found.emplace_back("no low-rank structure was found, so each channel was judged alone");
  }
  if (tally.last_status == Status::rank_capped) {
    found.push_back(
        concat("the data hold more directions than the limit of ", model.basis.cols(), "; ", model.rank_limit));
  }
  return found;
}

TextTable incidents_table(const Findings& findings) {
  TextTable table{{"#", "Start", "End", "Rows", "Peak", "Channels to blame"}};
  for (const Incident* incident : listed_incidents(findings)) {
    std::string blamed;
    for (const Reading& each : culprits(*incident)) {
      blamed +=
          concat(blamed.empty() ? "" : ", ", printable(channel_name(findings, each.channel)), ' ', percent(each.share));
    }
    table.push_back({concat(table.size()), moment(findings, incident->began),
                     incident->ended ? moment(findings, *incident->ended) : "still open",
                     concat(incident->ended.value_or(findings.end_row) - incident->began), rounded(incident->peak),
                     blamed});
  }
  return table;
}

TextTable changes_table(const Findings& findings) {
  const std::vector<Index>& changes = findings.summary.changes;
  const auto listed = static_cast<std::ptrdiff_t>(std::min(changes.size(), listed_changes));
  return rows_table({changes.end() - listed, changes.end()}, findings.timestamps);
}

TextTable worst_rows_table(const Findings& findings) {
  std::vector<Index> rows;
  for (const ScoredRow& worst : findings.summary.worst_rows) rows.push_back(worst.row);
  rows.resize(std::min(rows.size(), listed_rows));
  TextTable table = rows_table(rows, findings.timestamps);
  table.front().emplace_back("Score");
  for (std::size_t i = 0; i < rows.size(); ++i) table[i + 1].push_back(rounded(findings.summary.worst_rows[i].score));
  return table;
}

TextTable worst_channels_table(const Findings& findings) {
  TextTable table{{"Channel", "Bad rows", "Peak sigmas"}};
  for (const ChannelRecord& worst : findings.summary.worst_channels) {
    constexpr double most_telling_sigmas = 1e6;  // A channel that was constant has no sigma to speak of.
    const std::string sigmas = worst.peak_sigmas > most_telling_sigmas ? "off the scale" : rounded(worst.peak_sigmas);
    table.push_back({channel_name(findings, worst.channel), concat(worst.alerts), sigmas});
  }
  return table;
}

std::string summary_text(const Findings& findings) {
  TextTable figures;
  for (const auto& [label, value] : headlines(findings)) figures.push_back({label, value});
  const TextTable incidents = incidents_table(findings);
  std::string text = concat(verdict(findings), '\n', incidents.size() > 1 ? aligned(incidents) : "");
  const auto add_section = [&text](std::string_view title, const TextTable& table) {
    if (table.size() > 1) text += concat('\n', title, '\n', aligned(table));
  };
  add_section("Channels with spikes or faults", worst_channels_table(findings));
  add_section("Highest scores", worst_rows_table(findings));
  add_section("Latest changes", changes_table(findings));
  add_section("Summary", figures);
  for (const std::string& caveat : caveats(findings.tally, findings.model)) text += "\nNote: " + caveat + ".\n";
  return text;
}

}  // namespace reprocs::cli
