#include "page.hpp"

#include <algorithm>

#include "charts.hpp"
#include "examples/cli/messages.hpp"
#include "svg.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t charted_channels = 3;
constexpr std::size_t mapped_channels = 40;

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { max-width: 1000px; margin: 24px auto; padding: 0 16px; color: #1d2733; background: #fff;
       font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 0 8px }
h2 { font-size: 18px; margin: 28px 0 2px }
h3 { font-size: 14px; margin: 2px 0 -8px 13% }
p { margin: 0 0 6px; color: #566270 }
.caveat { padding: 6px 10px; color: inherit; background: #fff4d6 }
dl, .tables { display: flex; flex-wrap: wrap; gap: 8px 40px; margin: 12px 0 }
dt { font-size: 13px; color: #566270 }
dd { margin: 0; font-size: 22px; font-weight: 600 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 2px 16px 2px 0; text-align: left; border-bottom: 1px solid #e1e5ea }
svg { display: block; width: 100% }
text { font-size: 11px; fill: #566270 }
path { fill: none; stroke-linecap: round; stroke-linejoin: round }
rect { shape-rendering: crispEdges }
.plot { fill: #f7f8fa }
.grid { stroke: #dde2e8 }
.incident { fill: #fce6e2 }
.number { font-weight: 700; fill: #c8202f }
.observed { color: #1f5fa8; stroke: currentColor; stroke-width: 1.2 }
.expected { color: #e69500; stroke: currentColor; stroke-width: 1.2 }
.spread { color: #7fa6d4 }
.band { fill: currentColor; fill-opacity: .35; stroke-width: .8 }
.threshold { stroke: #c8202f; stroke-width: 1.2 }
.change { stroke: #7a3fb0; stroke-width: 1.5; stroke-dasharray: 5 4 }
.noise { stroke: #1d2733; stroke-dasharray: 5 4 }
.lone { fill: #e6806f } .outlier { fill: #c8202f } .fault { fill: #1d2733 }
.bar { fill: #1f5fa8 }
</style>
)";

std::string element(std::string_view tag, std::string_view text) {
  return concat('<', tag, '>', escaped(text), "</", tag, '>');
}

std::string section(std::string_view title, std::string_view explanation) {
  return element("h2", title) + element("p", explanation) + '\n';
}

std::string table_of(const TextTable& table) {
  if (table.size() < 2) return "";
  std::string html = "<table>";
  for (const std::vector<std::string>& row : table) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += element(&row == &table.front() ? "th" : "td", printable(cell, longest_cell));
  }
  return html + "</table>\n";
}

std::string titled_table(std::string_view title, const TextTable& table) {
  return table.size() < 2 ? "" : "<div>" + element("h2", title) + table_of(table) + "</div>";
}

std::string resolution(const Timeline& timeline) {
  return timeline.rows_per_span() > 1 ? concat(" Bands span the values in each ", timeline.rows_per_span(), " rows.")
                                      : "";
}

std::string score_section(const Findings& findings, const Timeline& whole) {
  std::string text =
      "About 1 is ordinary. An incident (shaded) needs the score to stay above the red threshold, or to pass it by "
      "far.";
  if (whole.rows_per_span() > 1)
    text += concat(" The line is the mean of each ", whole.rows_per_span(), " rows, and the band their range.");
  if (findings.summary.events.changes > 0) text += " Dashed lines mark changes of the whole system.";
  return section("Score", text) + score_chart(whole, findings, 190);
}

constexpr std::string_view colours = "Readings are blue, expected values orange, and spikes red.";

std::string incident_sections(const Findings& findings, const Recording& recording) {
  const std::vector<const Incident*> listed = listed_incidents(findings);
  std::string html;
  for (const Incident* incident : worst_incidents(findings, charted_incidents)) {
    const Timeline& view = recording.around(*incident);
    const auto number = std::find(listed.begin(), listed.end(), incident) - listed.begin() + 1;
    const bool cut = view.end_row() < incident->ended.value_or(findings.end_row);
    html += section(concat("Incident ", number, ", ", printable(period_of(findings, *incident), longest_cell)),
                    concat(cut ? "Only its start is shown. " : "", colours, resolution(view)));
    const bool is_closer = 2 * (view.end_row() - view.first_row()) < findings.summary.rows;
    if (is_closer) html += element("h3", "Score") + score_chart(view, findings, 110);
    for (const Reading& blamed : culprits(*incident)) {
      html += element("h3", concat(printable(channel_name(findings, blamed.channel)), ": ", percent(blamed.share),
                                   " of the blame"));
      html += channel_chart(view, findings, blamed.channel);
    }
  }
  return html;
}

std::string channel_sections(const Findings& findings, const Timeline& whole) {
  constexpr std::string_view title = "Spikes and faults";
  std::vector<Index> channels = troubled_channels(whole);
  if (channels.empty()) return section(title, "No channel had any.");
  const std::size_t troubled = channels.size();
  channels.resize(std::min(troubled, mapped_channels));
  std::string html =
      section(title, concat("Spikes are red, and lasting faults black. ", troubled, " of ",
                            count_of(detail::count(findings.names), "channel"), " had some",
                            troubled > channels.size() ? concat("; the worst ", channels.size(), " are shown.") : "."));
  html += trouble_map(whole, findings, channels);
  html += section("The worst of them, over the whole run", concat(colours, resolution(whole)));
  const std::vector<ChannelRecord>& worst = findings.summary.worst_channels;
  for (std::size_t i = 0; i < std::min(worst.size(), charted_channels); ++i) {
    html += element("h3", printable(channel_name(findings, worst[i].channel)));
    html += channel_chart(whole, findings, worst[i].channel);
  }
  return html;
}

std::string model_section(const Findings& findings) {
  std::string html = element("h2", "The data and the model") + "<dl>";
  for (const auto& [label, value] : headlines(findings))
    html += "<div>" + element("dt", label) + element("dd", value) + "</div>";
  return html + "</dl>\n" +
         element("p", "The standard deviation along each direction of the final model. The dashed line is the noise.") +
         spectrum_chart(findings.model);
}

}  // namespace

std::string report_page(const Findings& findings, const Recording& recording) {
  std::string html = concat(page_head, element("title", "reprocs: " + findings.input), element("p", findings.input),
                            element("h1", verdict(findings)), table_of(incidents_table(findings)));
  for (const std::string& caveat : caveats(findings.tally, findings.model))
    html += "<p class='caveat'>Note: " + escaped(caveat) + ".</p>\n";
  if (!recording.whole().spans().empty()) {
    html += score_section(findings, recording.whole()) + incident_sections(findings, recording) +
            channel_sections(findings, recording.whole());
  }
  return html + "<div class='tables'>" + titled_table("Worst channels", worst_channels_table(findings)) +
         titled_table("Highest scores", worst_rows_table(findings)) +
         titled_table("Latest changes", changes_table(findings)) + "</div>\n" + model_section(findings) + "</html>\n";
}

}  // namespace reprocs::cli
