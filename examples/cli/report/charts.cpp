#include "charts.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "axis.hpp"
#include "examples/cli/messages.hpp"
#include "svg.hpp"

namespace reprocs::cli {
namespace {

constexpr double page_width = 1000;
constexpr double fault_bar_height = 0.04;

double share(std::size_t part, std::size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

double middle_of(std::size_t part, std::size_t whole) { return share(2 * part + 1, 2 * whole); }

void draw_times(Chart& chart, const Timeline& timeline) {
  const auto label = [&](Index row, const std::string& text) {
    chart.vertical(timeline.position(row), "grid");
    chart.label_below(timeline.position(row), text);
  };
  const std::vector<Timeline::Span>& spans = timeline.spans();
  if (spans.back().timestamp.empty()) {
    const auto first = static_cast<double>(timeline.first_row());
    const auto rows = static_cast<double>(timeline.end_row()) - first;
    for (const double row : round_values({first, first + 0.95 * rows})) {  // The last label needs room.
      if (row == std::floor(row)) label(std::llround(row), concat("row ", std::llround(row)));
    }
    return;
  }
  const std::size_t labels = std::min<std::size_t>(5, spans.size());
  for (std::size_t i = 0; i < labels; ++i) {
    const std::size_t span = (2 * i + 1) * spans.size() / (2 * labels);
    label(timeline.first_row() + static_cast<Index>(span) * timeline.rows_per_span(), spans[span].timestamp);
  }
}

/// The incidents, the times and the changes, which lie behind every chart over time.
void draw_background(Chart& chart, const Timeline& timeline, const Findings& findings) {
  constexpr double least_visible_width = 0.003;
  for (const Incident& incident : findings.summary.incidents) {
    const Index end = incident.ended.value_or(timeline.end_row());
    if (end <= timeline.first_row() || incident.began >= timeline.end_row()) continue;
    const double left = timeline.position(incident.began);
    chart.box(left, 0, std::max(timeline.position(end) - left, least_visible_width), 1, "incident");
  }
  const std::vector<Timeline::Span>& spans = timeline.spans();
  draw_times(chart, timeline);
  for (std::size_t span = 0; span < spans.size(); ++span) {
    if (spans[span].changed) chart.vertical(middle_of(span, spans.size()), "change");
  }
}

/// One range from each span.
using Series = std::vector<Range>;

template <class Pick>
Series series_of(const Timeline& timeline, Pick pick) {
  Series series;
  for (const Timeline::Span& span : timeline.spans()) series.push_back(pick(span));
  return series;
}

Range mean_score(const Timeline::Span& span) {
  Range mean;
  if (span.scored_rows > 0) mean.add(span.score_sum / static_cast<double>(span.scored_rows));
  return mean;
}

Range range_of(const Series& first, const Series& second) {
  Range all;
  for (const Series* series : {&first, &second}) {
    for (const Range& range : *series) all.add(range);
  }
  return all;
}

void draw_series(Chart& chart, const Axis& axis, const Series& series, std::string_view style) {
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Range& range : series) {
    lows.push_back(range.empty() ? std::nan("") : axis(range.low));
    highs.push_back(range.empty() ? std::nan("") : axis(range.high));
  }
  chart.band(lows, highs, style);
}

}  // namespace

std::string score_chart(const Timeline& timeline, const Findings& findings, double height) {
  const Series scores = series_of(timeline, std::mem_fn(&Timeline::Span::score));
  const Series thresholds = series_of(timeline, [](const Timeline::Span& span) {
    return span.threshold.empty() ? Range{} : Range{span.threshold.high, span.threshold.high};
  });
  constexpr double lowest_score_shown = 0.3;  // How far a score lies below ordinary says nothing.
  Range range = range_of(scores, thresholds);
  range.low = std::max(range.low, lowest_score_shown);
  const Axis axis(range, Axis::Scale::logarithmic);
  Chart chart("The score and its threshold over time", page_width, height);
  draw_background(chart, timeline, findings);
  axis.draw(chart);
  if (timeline.rows_per_span() > 1) draw_series(chart, axis, scores, "spread");
  draw_series(chart, axis, series_of(timeline, mean_score), "observed");
  draw_series(chart, axis, thresholds, "threshold");

  constexpr double width_of_a_number = 0.015;
  double taken = -1;
  std::size_t number = 0;
  for (const Incident* incident : listed_incidents(findings)) {
    const double x = timeline.position(incident->peak_row);
    const bool in_view = incident->peak_row >= timeline.first_row() && incident->peak_row < timeline.end_row();
    ++number;
    if (!in_view) continue;
    taken = std::max(x, taken + width_of_a_number);
    chart.label_above(taken, concat(number));
  }
  return chart.finish();
}

std::string channel_chart(const Timeline& timeline, const Findings& findings, Index channel) {
  const auto trace_of = [channel](const Timeline::Span& span) { return detail::at(span.channels, channel); };
  const Series observed = series_of(timeline, [&](const Timeline::Span& span) { return trace_of(span).observed; });
  const Series expected = series_of(timeline, [&](const Timeline::Span& span) { return trace_of(span).expected; });
  const Axis axis(range_of(observed, expected), Axis::Scale::linear);
  Chart chart("Observed and expected values over time", page_width, 125);
  draw_background(chart, timeline, findings);
  axis.draw(chart);
  draw_series(chart, axis, expected, "expected");
  draw_series(chart, axis, observed, "observed");
  for (std::size_t span = 0; span < observed.size(); ++span) {
    const Timeline::Trace trace = trace_of(timeline.spans()[span]);
    if (trace.faulty) chart.box(share(span, observed.size()), 0, share(1, observed.size()), fault_bar_height, "fault");
    if (trace.outliers == 0 || observed[span].empty()) continue;
    const bool above = observed[span].high - expected[span].high > expected[span].low - observed[span].low;
    chart.dot(middle_of(span, observed.size()), axis(above ? observed[span].high : observed[span].low), "outlier");
  }
  return chart.finish();
}

std::vector<Index> troubled_channels(const Timeline& timeline) {
  std::vector<Index> rows(timeline.spans().front().channels.size());
  for (const Timeline::Span& span : timeline.spans()) {
    for (std::size_t channel = 0; channel < rows.size(); ++channel) {
      rows[channel] += span.channels[channel].faulty ? timeline.rows_per_span() : span.channels[channel].outliers;
    }
  }
  std::vector<Index> channels(rows.size());
  std::iota(channels.begin(), channels.end(), 0);
  std::erase_if(channels, [&rows](Index channel) { return detail::at(rows, channel) == 0; });
  std::stable_sort(channels.begin(), channels.end(),
                   [&rows](Index left, Index right) { return detail::at(rows, left) > detail::at(rows, right); });
  return channels;
}

std::string trouble_map(const Timeline& timeline, const Findings& findings, const std::vector<Index>& channels) {
  constexpr double line_height = 14;
  constexpr std::size_t most_columns = 128;
  const std::vector<Timeline::Span>& spans = timeline.spans();
  const std::size_t spans_per_column = (spans.size() + most_columns - 1) / most_columns;
  const double height = share(1, channels.size());
  Chart chart("Spikes and faults by channel and time", page_width,
              line_height * static_cast<double>(channels.size()) + Chart::margins);
  draw_background(chart, timeline, findings);
  for (std::size_t line = 0; line < channels.size(); ++line) {
    const double bottom = 1 - share(line + 1, channels.size());
    chart.label_left(bottom + height / 2, channel_name(findings, channels[line]));
    for (std::size_t first = 0; first < spans.size(); first += spans_per_column) {
      const std::size_t end = std::min(first + spans_per_column, spans.size());
      Timeline::Trace cell;
      for (std::size_t span = first; span < end; ++span) cell.merge(detail::at(spans[span].channels, channels[line]));
      if (!cell.faulty && cell.outliers == 0) continue;
      chart.box(share(first, spans.size()), bottom + 0.1 * height, share(end - first, spans.size()), 0.8 * height,
                cell.faulty         ? "fault"
                : cell.outliers > 1 ? "outlier"
                                    : "lone");
    }
  }
  return chart.finish();
}

std::string spectrum_chart(const FinalModel& model) {
  std::vector<double> strengths(model.strengths.begin(), model.strengths.end());
  std::erase_if(strengths, [](double strength) { return !(strength > 0); });
  if (strengths.empty()) return "<p>The model has no directions.</p>\n";
  std::sort(strengths.begin(), strengths.end(), std::greater<>());
  const double lowest = model.noise > 0 ? std::min(model.noise, strengths.back()) : strengths.back();
  const Axis axis({lowest / 2, strengths.front()}, Axis::Scale::logarithmic);
  const std::size_t slots = std::max<std::size_t>(strengths.size(), 20);
  Chart chart("The strength of each direction of the model", page_width, 150);
  axis.draw(chart);
  for (std::size_t i = 0; i < strengths.size(); ++i) {
    chart.box(middle_of(i, slots) - 0.4 * share(1, slots), 0, 0.8 * share(1, slots), axis(strengths[i]), "bar",
              rounded(strengths[i]));
    if (i % ((slots + 29) / 30) == 0) chart.label_below(middle_of(i, slots), concat(i + 1));
  }
  if (model.noise > 0) chart.horizontal(axis(model.noise), "noise");
  return chart.finish();
}

}  // namespace reprocs::cli
