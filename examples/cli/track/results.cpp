#include "results.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <span>

#include "event_json.hpp"
#include "examples/cli/messages.hpp"
#include "examples/cli/report/findings.hpp"
#include "examples/cli/report/page.hpp"

namespace reprocs::cli {
namespace {

void write_row(RowWriter* writer, const Vector<double>& values, const TextCells& text) {
  if (writer != nullptr) writer->write({values.data(), static_cast<std::size_t>(values.size())}, text);
}

/// The input's text columns, then the score.
Layout scores_layout(const Layout& input) {
  Layout layout;
  layout.dialect = input.dialect;
  layout.has_header = input.has_header;
  for (std::size_t column = 0; column < input.columns(); ++column) {
    if (input.is_channel(column)) continue;
    layout.channel_of.push_back(Layout::passes_through);
    if (input.has_header) layout.header.push_back(input.header[column]);
  }
  layout.channel_of.push_back(0);
  layout.header.emplace_back("score");
  return layout;
}

/// A row for each channel, in the order of the input's columns, with its name if it has one.
void write_basis(OutputSet& outputs, OutputFile& file, const std::string& path, const Layout& input,
                 const Matrix<double>& basis) {
  Layout layout;
  layout.dialect = input.dialect;
  layout.has_header = input.has_header;
  layout.header = {"channel"};
  if (input.has_header) layout.channel_of.push_back(Layout::passes_through);
  for (std::size_t direction = 0; direction < static_cast<std::size_t>(basis.cols()); ++direction) {
    layout.header.push_back("direction_" + std::to_string(direction));
    layout.channel_of.push_back(direction);
  }
  std::vector<std::size_t> order = input.channels_in_order();
  std::vector<bool> has_column(input.channels());
  for (const std::size_t channel : order) has_column[channel] = true;
  for (std::size_t channel = 0; channel < input.channels(); ++channel) {
    if (!has_column[channel]) order.push_back(channel);
  }
  RowWriter* const writer = outputs.write_table(&file, path, layout);
  for (const std::size_t channel : order) {
    write_row(writer, basis.row(static_cast<Index>(channel)), {input.channel_names[channel]});
  }
}

}  // namespace

Results::Results(const TrackOptions& options, const Layout& layout, const Engine& engine, IndexList& unseen,
                 const Start& start)
    : options_(options),
      layout_(layout),
      engine_(engine),
      unseen_(unseen),
      unread_(unseen),
      start_(start),
      outputs_(options.input, options.tracker.float32),
      low_rank_(open_rows(options.low_rank, layout)),
      sparse_(open_rows(options.sparse, layout)),
      cleaned_(open_rows(options.cleaned, layout)),
      filled_(open_rows(options.filled, layout)),
      uncertainty_(open_rows(options.uncertainty, layout)),
      scores_(open_rows(options.scores, scores_layout(layout), true)),
      basis_(outputs_.open(options.basis)),
      events_(outputs_.open(options.events, mode_for(options.events))),
      report_(outputs_.open(options.report)),
      summary_(outputs_.open(options.prints_summary() ? "-" : "")) {
  if (report_ != nullptr) recording_.emplace(engine.channels());
}

/// A live stream's text goes straight to a new file, where it can be followed. A resumed one adds to its files,
/// since their rows cannot be had again.
OutputFile::Mode Results::mode_for(const std::string& path) const {
  std::error_code absent;
  const bool is_new = std::filesystem::file_size(path, absent) == 0 || absent;
  const bool direct = start_.live && (is_new ? !is_npy_path(path) : start_.resumed);
  return direct ? OutputFile::Mode::append : OutputFile::Mode::replace;
}

RowWriter* Results::open_rows(const std::string& path, const Layout& layout, bool one_axis) {
  return outputs_.write_table(outputs_.open(path, mode_for(path)), path, layout, one_axis);
}

void Results::expect(Block& block) {
  for (std::size_t row = 0; row < block.rows; ++row) {
    waiting_text_.push_back(std::move(block.text[row]));
    const double* const values = &block.values[row * layout_.channels()];
    std::erase_if(unread_, [values](Index channel) { return !is_missing(values[channel]); });
  }
}

void Results::take(const VectorView<double>& frame, const MonitorResult<double>& result) {
  std::erase_if(unseen_, [&frame](Index channel) { return !is_missing(frame[channel]); });
  if (result.row < start_.first_row) return;

  const TextCells text = std::move(waiting_text_.front());
  waiting_text_.pop_front();
  write_estimates(low_rank_, result.step.low_rank, result.step, text);
  write_row(sparse_, result.step.sparse, text);
  write_estimates(cleaned_, result.cleaned, result.step, text);
  write_estimates(filled_, result.filled, result.step, text);
  write_estimates(uncertainty_, result.uncertainty, result.step, text);
  if (scores_ != nullptr) scores_->write({&result.score, 1}, text);

  if (events_ == nullptr && !options_.needs_summary()) return;
  if (!layout_.time_columns.empty()) remember_timestamp(result.row, text);
  if (recording_) recording_->add(frame, result, timestamps_.at(result.row));
  write_events(result.events);
}

void Results::finish(const FinalModel& model, const std::vector<Event>& last_events) {
  write_events(last_events);
  std::vector<std::string> names;
  for (const Index channel : unestimated_) names.push_back(detail::at(layout_.channel_names, channel));
  if (!names.empty())
    note("until they have a value, these channels are left empty, or guessed in an array: " + list_of(names));
  if (basis_ != nullptr) write_basis(outputs_, *basis_, options_.basis, layout_, model.basis);
  if (!options_.needs_summary()) return;
  const Findings findings{
      options_.input == "-" ? "standard input" : std::filesystem::path(options_.input).filename().string(),
      engine_.summary(),
      model,
      engine_.tally(),
      layout_.channel_names,
      timestamps_,
      engine_.rows()};
  if (summary_ != nullptr) summary_->write(summary_text(findings));
  if (!recording_) return;
  recording_->finish(last_events);
  report_->write(report_page(findings, *recording_));
}

/// For a channel that has never had a value the library can only guess, which must not pass for a reading.
void Results::write_estimates(RowWriter* writer, const Vector<double>& values, const Step<double>& step,
                              const TextCells& text) {
  if (writer == nullptr || unseen_.empty()) return write_row(writer, values, text);
  Vector<double> known = values;
  for (const Index channel : unseen_) {
    const bool known_from_later_rows =
        step.low_rank[channel] != 0 ||
        (options_.tracker.offline && !std::binary_search(unread_.begin(), unread_.end(), channel));
    if (known_from_later_rows && known[channel] != 0) continue;
    if (writer->has_empty_cells()) known[channel] = std::numeric_limits<double>::quiet_NaN();
    unestimated_.insert(channel);
  }
  write_row(writer, known, text);
}

void Results::write_events(const std::vector<Event>& events) {
  if (events_ == nullptr) return;
  for (const Event& event : events) events_->write(event_line(event, layout_.channel_names, timestamps_));
}

void Results::remember_timestamp(FrameIndex row, const TextCells& text) {
  timestamps_.add(row, layout_.timestamp(text));
  if (!timestamps_.crowded()) return;
  const Summary so_far = engine_.summary();
  std::set<std::int64_t> named(so_far.changes.begin(), so_far.changes.end());
  for (const ScoredRow& worst : so_far.worst_rows) named.insert(worst.row);
  for (const Incident& incident : so_far.incidents) {
    named.insert({incident.began, incident.peak_row, incident.ended.value_or(incident.began)});
  }
  timestamps_.forget_all_but(named);
}

}  // namespace reprocs::cli
