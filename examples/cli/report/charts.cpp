#include "charts.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "examples/cli/messages.hpp"
#include "findings.hpp"
#include "svg.hpp"

namespace reprocs::cli {
namespace {

constexpr double page_width = 1000;

double share(std::size_t part, std::size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

double middle_of(std::size_t part, std::size_t whole) { return share(2 * part + 1, 2 * whole); }

/// A logarithmic axis between the powers of ten that enclose two positive values.
class Decades {
 public:
  Decades(double low, double high)
      : low_(std::floor(exponent(low))), high_(std::max(low_ + 1, std::ceil(exponent(high)))) {}

  double operator()(double value) const { return std::clamp((exponent(value) - low_) / (high_ - low_), 0.0, 1.0); }

  void draw(Chart& chart) const {
    const auto decades = static_cast<int>(high_ - low_);
    for (int decade = 0; decade <= decades; decade += 1 + decades / 6) {
      chart.horizontal(decade / (high_ - low_), "grid");
      chart.label_left(decade / (high_ - low_), rounded(std::pow(10.0, low_ + decade)));
    }
  }

 private:
  static double exponent(double value) { return std::clamp(std::log10(value), -308.0, 308.0); }

  double low_;
  double high_;
};

void draw_time_axis(Chart& chart, const Timeline& timeline) {
  const std::vector<Timeline::Span>& spans = timeline.spans();
  const std::size_t labels = std::min<std::size_t>(5, spans.size());
  for (std::size_t label = 0; label < labels; ++label) {
    const std::size_t span = (2 * label + 1) * spans.size() / (2 * labels);
    const std::string& stamp = spans[span].timestamp;
    chart.vertical(share(span, spans.size()), "grid");
    chart.label_below(share(span, spans.size()), stamp.empty() ? concat("row ", timeline.first_row_of(span)) : stamp);
  }
  for (std::size_t span = 0; span < spans.size(); ++span) {
    if (spans[span].changed) chart.vertical(middle_of(span, spans.size()), "change");
  }
}

/// The outliers in each cell of a grid of at most 64 lines of channels by 128 columns of spans.
struct OutlierGrid {
  OutlierGrid(const std::vector<Timeline::Span>& spans, std::size_t channels)
      : channels_per_line((channels + 63) / 64),
        spans_per_column((spans.size() + 127) / 128),
        lines((channels + channels_per_line - 1) / channels_per_line),
        columns((spans.size() + spans_per_column - 1) / spans_per_column),
        counts(lines * columns) {
    for (std::size_t span = 0; span < spans.size(); ++span) {
      for (std::size_t channel = 0; channel < channels; ++channel) {
        counts[channel / channels_per_line * columns + span / spans_per_column] +=
            spans[span].channels[channel].outliers;
      }
    }
  }

  std::size_t channels_per_line;
  std::size_t spans_per_column;
  std::size_t lines;
  std::size_t columns;
  std::vector<std::int64_t> counts;
};

}  // namespace

std::string score_chart(const Timeline& timeline) {
  std::vector<double> scores;
  double highest = 1;
  for (const Timeline::Span& span : timeline.spans()) highest = std::max(highest, scores.emplace_back(span.score));
  const Decades axis(0.1, highest);
  for (double& score : scores) score = score > 0 ? axis(score) : std::nan("");  // The first rows have no score.
  Chart chart("The anomaly score over time", page_width, 170);
  axis.draw(chart);
  draw_time_axis(chart, timeline);
  chart.line(scores, "observed");
  return chart.finish();
}

std::string outlier_map(const Timeline& timeline, const std::vector<std::string>& names) {
  const std::size_t spans = timeline.spans().size();
  const OutlierGrid grid(timeline.spans(), names.size());
  const auto most = static_cast<double>(*std::max_element(grid.counts.begin(), grid.counts.end()));
  const double height = std::clamp(12.0 * static_cast<double>(grid.lines), 48.0, 288.0);
  Chart chart("Outliers by channel and time", page_width, height + 30);
  draw_time_axis(chart, timeline);
  for (std::size_t line = 0; line < grid.lines; ++line) {
    for (std::size_t column = 0; column < grid.columns; ++column) {
      const auto count = static_cast<double>(grid.counts[line * grid.columns + column]);
      if (count == 0) continue;
      const std::size_t first = column * grid.spans_per_column;
      chart.box(share(first, spans), 1 - share(line + 1, grid.lines),
                share(std::min(grid.spans_per_column, spans - first), spans), share(1, grid.lines),
                concat("heat", std::ceil(4 * std::log1p(count) / std::log1p(most))));
    }
    if (line % ((grid.lines + 23) / 24) == 0) {
      chart.label_left(1 - middle_of(line, grid.lines), names[line * grid.channels_per_line]);
    }
  }
  return chart.finish();
}

std::string channel_chart(const Timeline& timeline, std::size_t channel) {
  const std::vector<Timeline::Span>& spans = timeline.spans();
  double low = std::numeric_limits<double>::max();
  double high = -low;
  for (const Timeline::Span& span : spans) {
    const Timeline::Trace& trace = span.channels[channel];
    low = std::fmin(low, std::fmin(trace.observed, trace.expected));
    high = std::fmax(high, std::fmax(trace.observed, trace.expected));
  }
  const auto height = [&](double value) { return high > low ? 0.05 + 0.9 * (value - low) / (high - low) : 0.5; };
  std::vector<double> observed;
  std::vector<double> expected;
  for (const Timeline::Span& span : spans) {
    observed.push_back(height(span.channels[channel].observed));
    expected.push_back(height(span.channels[channel].expected));
  }
  Chart chart("Observed and expected values over time", page_width, 120);
  draw_time_axis(chart, timeline);
  for (const double value : {low, high}) chart.label_left(height(value), rounded(value));
  chart.line(observed, "observed");
  chart.line(expected, "expected");
  for (std::size_t span = 0; span < spans.size(); ++span) {
    if (spans[span].channels[channel].outliers > 0) chart.dot(middle_of(span, spans.size()), observed[span], "outlier");
  }
  return chart.finish();
}

std::string spectrum_chart(const FinalModel& model) {
  std::vector<double> strengths(model.strengths.begin(), model.strengths.end());
  std::erase_if(strengths, [](double strength) { return !(strength > 0); });
  if (strengths.empty()) return "<p>The model has no directions.</p>\n";
  std::sort(strengths.begin(), strengths.end(), std::greater<>());
  const Decades axis((model.noise > 0 ? std::min(model.noise, strengths.back()) : strengths.back()) / 2,
                     strengths.front());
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
