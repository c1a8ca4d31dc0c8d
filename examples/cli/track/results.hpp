#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "engine.hpp"
#include "examples/cli/report/recording.hpp"
#include "output_set.hpp"
#include "timestamps.hpp"
#include "track_options.hpp"

namespace reprocs::cli {

/// Turns each row's result into what the options ask for.
class Results {
 public:
  struct Start {
    FrameIndex first_row = 0;  ///< Earlier rows were answered by an earlier run.
    bool live = false;
    bool resumed = false;
  };

  /// Opens the outputs. The arguments must outlive this object, which keeps `unseen` up to date.
  Results(const TrackOptions& options, const Layout& layout, const Engine& engine, IndexList& unseen,
          const Start& start);

  /// Keeps the text of the block's rows until their results come.
  void expect(Block& block);
  void take(const VectorView<double>& frame, const MonitorResult<double>& result);
  /// Writes what only the end of the stream decides.
  void finish(const FinalModel& model, const std::vector<Event>& last_events);

  OutputSet& outputs() { return outputs_; }

 private:
  [[nodiscard]] OutputFile::Mode mode_for(const std::string& path) const;
  RowWriter* open_rows(const std::string& path, const Layout& layout, bool one_axis = false);
  void write_estimates(RowWriter* writer, const Vector<double>& values, const Step<double>& step,
                       const TextCells& text);
  void write_events(const std::vector<Event>& events);
  void remember_timestamp(FrameIndex row, const TextCells& text);

  const TrackOptions& options_;
  const Layout& layout_;
  const Engine& engine_;
  IndexList& unseen_;
  IndexList unread_;  ///< Those of `unseen_` that have no value in the waiting rows either.
  Start start_;
  OutputSet outputs_;
  RowWriter* low_rank_;
  RowWriter* sparse_;
  RowWriter* cleaned_;
  RowWriter* filled_;
  RowWriter* uncertainty_;
  RowWriter* scores_;
  OutputFile* basis_;
  OutputFile* events_;
  OutputFile* report_;
  OutputFile* summary_;

  std::deque<TextCells> waiting_text_;
  std::set<Index> unestimated_;
  Timestamps timestamps_;
  std::optional<Recording> recording_;
};

}  // namespace reprocs::cli
