#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <reprocs/core/types.hpp>
#include <reprocs/io/fields.hpp>

// Version 1's two fillers become the fields of detail::StreamingFiller and detail::OfflineFiller.
namespace reprocs::detail::version1 {

/// The fields of a detail::ChannelRange that has seen `values`. Version 1 kept no extremes, so unless the channel is
/// constant or two-valued, the range is widened to `from` and `to`, but not across zero.
inline Fields range_of(const std::vector<double>& values, double from, double to) {
  if (values.empty()) return {};
  auto [low, high] = std::ranges::minmax(values);
  const auto is_extreme = [low = low, high = high](double value) { return value == low || value == high; };
  const bool two_valued = std::ranges::all_of(values, is_extreme) && (low < high || !(from < to));
  if (!two_valued) {
    low = std::min(low, low >= 0 ? std::max(from, 0.0) : from);
    high = std::max(high, high <= 0 ? std::min(to, 0.0) : to);
  }
  Fields range;
  range.set("high", Fields().set("value", high)).set("low", Fields().set("value", -low));
  return range.set("two_valued", two_valued);
}

/// A version 1 trace had only the first two of today's four signals: the value and the residual.
inline Fields trace_from(const Fields& old) {
  Matrix<double> averages = Matrix<double>::Zero(4, 3);
  const auto values = old.get<Vector<double>>("values");
  const auto residuals = old.get<Vector<double>>("residuals");
  expect_state(values.size() == 3 && residuals.size() == 3, "a trace");
  for (Index k = 0; k < 3; ++k) {
    averages(0, k) = values[k];
    averages(1, k) = residuals[k];
  }
  Fields trace;
  return trace.set("averages", averages).set("readings", old.get<double>("samples")).set("row", old.get<double>("row"));
}

/// One regression, with its terms moved to today's indices. A `blind` one loses its residual terms.
inline Fields cell_from(const Fields& old, bool blind) {
  constexpr Index terms = 8;
  constexpr Index first_value = 3;
  constexpr Index mean = 6;  // The terms before it have changed sign.
  constexpr std::array<Index, terms> places{1, 5, 9, 0, 4, 8, 12, 15};
  constexpr double mean_square_over_mean = 1.6;  // E[e²] / E[|e|]² for normal errors: about π / 2.
  const auto old_gram = old.get<Matrix<double>>("gram");
  const auto old_weights = old.get<Vector<double>>("weights");
  expect_state(old_gram.rows() == terms && old_gram.cols() == terms && old_weights.size() == terms - 1, "its weights");
  const auto sign = [](Index term) { return term < mean ? -1.0 : 1.0; };
  Matrix<float> gram = Matrix<float>::Zero(16, 16);
  Vector<float> weights = Vector<float>::Zero(16);
  for (Index j = blind ? first_value : 0; j < terms; ++j) {
    if (j < terms - 1) weights[at(places, j)] = static_cast<float>(sign(j) * old_weights[j]);
    for (Index i = blind ? first_value : 0; i < terms; ++i) {
      gram(at(places, i), at(places, j)) = static_cast<float>(sign(i) * sign(j) * old_gram(i, j));
    }
  }
  const auto samples = old.get<double>("samples");
  const auto misses = old.get<double>("misses");
  const Vector<double> sums{{samples, misses, samples > 0 ? mean_square_over_mean * misses * misses / samples : 0}};
  Fields cell;
  return cell.set("gram", gram).set("weights", weights).set("misses", sums);
}

/// If `shared`, as in a wide table, all channels start from the first channel's regressions.
inline Fields regression_from(const Fields& group, Index size, bool shared) {
  constexpr Index octaves = 7;
  std::vector<Fields> cells;
  for (const bool blind : {false, true}) {
    const auto view = group.get<Fields>("carry_over").get<Fields>(blind ? "blind" : "sighted");
    const auto old = view.get<std::vector<Fields>>("cells");
    expect_state(size > 0 && count(old) == octaves * size, "its weights");
    for (Index k = 0; k < count(old); k += shared ? size : 1) cells.push_back(cell_from(at(old, k), blind));
  }
  return Fields().set("cells", cells);
}

/// Appends a group's channels, and their earlier traces.
inline void add_channels(const Fields& group, std::vector<Fields>& channels,
                         std::vector<std::vector<Fields>>& earlier) {
  constexpr double usual_extreme = 3;  // In standard deviations.
  const auto traces = group.get<std::vector<Fields>>("traces");
  const auto followed = group.get<std::vector<Fields>>("followed");
  const auto snapshots = group.get<std::vector<std::vector<Fields>>>("snapshots");
  const auto section = group.get<Fields>("cross_section");
  const auto error = section.get<Vector<double>>("error");
  const auto readings = section.get<Vector<double>>("error_weight");
  const auto mean = section.get<Fields>("gaussian").get<Vector<double>>("mean");
  const auto spread = section.get<Fields>("gaussian").get<Vector<double>>("spread");
  const Index size = count(traces);
  const auto is_whole = [size](const auto& list) { return count(list) == size; };
  expect_state(is_whole(followed) && is_whole(error) && is_whole(readings) && is_whole(mean) && is_whole(spread) &&
                   snapshots.size() == 2 * earlier.size() && std::ranges::all_of(snapshots, is_whole),
               "a gap filler");
  for (Index i = 0; i < size; ++i) {
    std::vector<double> values;
    const auto note = [&values](const Fields& trace) {
      if (trace.get<double>("samples") > 0) values.push_back(trace_from(trace).get<Matrix<double>>("averages")(0, 0));
    };
    note(at(traces, i));
    for (const std::vector<Fields>& snapshot : snapshots) note(at(snapshot, i));
    for (Index k = 0; k < count(earlier); ++k) at(earlier, k).push_back(trace_from(at(at(snapshots, 2 * k), i)));
    Fields& channel = channels.emplace_back();
    channel.set("read", trace_from(at(traces, i))).set("filled", trace_from(at(followed, i)));
    channel.set("usual", Fields().set("means", Vector<double>{{error[i], error[i]}}).set("readings", readings[i]));
    channel.set("range", range_of(values, mean[i] - usual_extreme * spread[i], mean[i] + usual_extreme * spread[i]));
  }
}

/// The filler's moments are not read here: watch_from, in version1_score.hpp, takes them.
inline Fields filler_from(const Fields& old) {
  constexpr std::size_t octaves = 7;
  const auto groups = old.get<std::vector<Fields>>("groups");
  expect_state(!groups.empty(), "a gap filler");
  std::vector<Fields> channels;
  std::vector<std::vector<Fields>> earlier(octaves);
  std::vector<double> last_row;
  for (const Fields& group : groups) {
    add_channels(group, channels, earlier);
    for (const double value : group.get<Vector<double>>("previous")) last_row.push_back(value);
  }
  const Fields& first = groups.front();
  const auto ridge = first.get<Fields>("cross_section").get<Fields>("gaussian").get<double>("ridge");
  Fields filler;
  filler.set("channels", channels).set("earlier", earlier);
  filler.set("model", Fields().set("ridge", Fields().set("ridge", ridge)));
  filler.set("regression", regression_from(first, count(first.get<std::vector<Fields>>("traces")), groups.size() > 1));
  filler.set("last_estimates", Vector<double>(Eigen::Map<Vector<double>>(last_row.data(), count(last_row))));
  return filler.set("rows", first.get<Index>("row")).set("last_refit", first.get<Index>("row"));
}

inline Fields offline_filler_from(const Fields& old, Index channels) {
  constexpr std::uint8_t inlier = 0;
  auto rows = old.get<std::vector<Fields>>("rows");
  std::vector<std::vector<double>> readings(static_cast<std::size_t>(channels));
  for (Fields& row : rows) {
    row.set("has_fit", row.get<double>("optimism") > 0);
    const auto values = row.get<Vector<double>>("values");
    const auto entries = row.get<Vector<std::uint8_t>>("entries");
    expect_state(values.size() == channels && entries.size() == channels, "a held row");
    for (Index i = 0; i < channels; ++i) {
      if (entries[i] == inlier) at(readings, i).push_back(values[i]);
    }
  }
  std::vector<Fields> ranges;
  for (const std::vector<double>& values : readings) {
    ranges.push_back(values.empty() ? Fields() : range_of(values, values.front(), values.front()));
  }
  Fields filler;
  return filler.set("ranges", ranges).set("rows", rows).set("released", old.get<Index>("released"));
}

}  // namespace reprocs::detail::version1
