#include "page.hpp"

#include <algorithm>

#include "charts.hpp"
#include "examples/cli/messages.hpp"
#include "svg.hpp"

namespace reprocs::cli {
namespace {

constexpr std::size_t charted_channels = 5;

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { max-width: 1000px; margin: 24px auto; padding: 0 16px; color: #1d2733; background: #fff;
       font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 }
h2 { font-size: 18px; margin: 24px 0 2px }
h3 { font-size: 15px; margin: 8px 0 0 }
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
.observed { stroke: #1f5fa8; stroke-width: 1.5 }
.expected { stroke: #f0a020; stroke-width: 1 }
.change { stroke: #7a3fb0; stroke-width: 1.5; stroke-dasharray: 5 4 }
.noise { stroke: #1d2733; stroke-dasharray: 5 4 }
.outlier { fill: #c8202f }
.bar { fill: #1f5fa8 }
.heat1 { fill: #f2b3a8 } .heat2 { fill: #e6806f } .heat3 { fill: #c8402f } .heat4 { fill: #7d1414 }
</style>
)";

std::string element(std::string_view tag, std::string_view text) {
  return concat('<', tag, '>', escaped(text), "</", tag, '>');
}

std::string section(std::string_view title, std::string_view explanation) {
  return element("h2", title) + element("p", explanation) + '\n';
}

std::string titled_table(std::string_view title, const TextTable& table) {
  if (table.size() < 2) return "";
  std::string html = "<div>" + element("h2", title) + "<table>";
  for (const std::vector<std::string>& row : table) {
    html += "<tr>";
    for (const std::string& cell : row) html += element(&row == &table.front() ? "th" : "td", printable(cell));
  }
  return html + "</table></div>\n";
}

std::string worst_channel_charts(const Findings& findings, const Timeline& timeline) {
  const std::vector<ChannelRecord>& worst = findings.summary.worst_channels;
  std::string html = section("Observed against expected",
                             worst.empty() ? "No channel raised an alert."
                                           : "The worst channels, observed (blue) and expected (orange), where the two "
                                             "differ most. Red dots are outliers.");
  for (std::size_t i = 0; i < std::min(worst.size(), charted_channels); ++i) {
    const auto channel = static_cast<std::size_t>(worst[i].channel);
    html += element("h3", printable(findings.names[channel])) + channel_chart(timeline, channel);
  }
  return html;
}

}  // namespace

std::string report_page(const Findings& findings, const Timeline& timeline) {
  std::string html =
      concat(page_head, element("title", "reprocs: " + findings.input), element("h1", findings.input), "<dl>");
  for (const auto& [label, value] : headlines(findings)) {
    html += "<div>" + element("dt", label) + element("dd", value) + "</div>";
  }
  html += "</dl>\n";
  for (const std::string& caveat : caveats(findings.tally))
    html += "<p class='caveat'>Note: " + escaped(caveat) + ".</p>\n";
  if (!timeline.spans().empty()) {
    const std::int64_t span = timeline.rows_per_span();
    html += section("Score", concat(span > 1 ? concat("The highest in each ", span, " rows. ") : "",
                                    "About 1 is ordinary. Dashed lines mark changes of the whole system."));
    html += score_chart(timeline);
    html += section("Outliers", "By channel and time. Darker is more.") + outlier_map(timeline, findings.names);
    html += worst_channel_charts(findings, timeline);
  }
  html += section("Spectrum",
                  "The standard deviation along each direction of the final model. The dashed line is the noise.");
  html += spectrum_chart(findings.model);
  return html + "<div class='tables'>" + titled_table("Worst rows", worst_rows_table(findings)) +
         titled_table("Worst channels", worst_channels_table(findings)) +
         titled_table("Latest changes", changes_table(findings)) + "</div>\n</html>\n";
}

}  // namespace reprocs::cli
