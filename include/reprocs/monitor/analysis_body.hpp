#pragma once

#include <memory>
#include <vector>

#include <reprocs/monitor/analysis.hpp>
#include <reprocs/monitor/parts.hpp>

// With reprocs::compiled, one file of that library includes this header. Otherwise each user of Monitor does.
#ifdef REPROCS_COMPILED
#define REPROCS_DETAIL_INLINE
#else
#define REPROCS_DETAIL_INLINE inline
#endif

// NOLINTBEGIN(misc-definitions-in-headers)
namespace reprocs::detail {

REPROCS_DETAIL_INLINE Analysis::Analysis() : parts_(std::make_unique<Parts>()) {}

REPROCS_DETAIL_INLINE Analysis::Analysis(Index channels, const MonitorOptions& options) : options_(options) {
  options.validate();
  parts_ = std::make_unique<Parts>(channels, options);
}

REPROCS_DETAIL_INLINE Analysis::Analysis(const Analysis& other)
    : options_(other.options_), parts_(std::make_unique<Parts>(*other.parts_)) {}

REPROCS_DETAIL_INLINE Analysis::Analysis(Analysis&& other) noexcept = default;
REPROCS_DETAIL_INLINE Analysis& Analysis::operator=(const Analysis& other) { return *this = Analysis(other); }
REPROCS_DETAIL_INLINE Analysis& Analysis::operator=(Analysis&& other) noexcept = default;
REPROCS_DETAIL_INLINE Analysis::~Analysis() = default;

REPROCS_DETAIL_INLINE void Analysis::push(const Evidence& row, bool fill, Verdict& verdict) {
  parts_->push(row, fill, verdict);
}

REPROCS_DETAIL_INLINE void Analysis::finish(std::vector<Event>& events) { parts_->finish(events); }

REPROCS_DETAIL_INLINE void Analysis::push_offline(const Evidence& row, const FillSink& sink) {
  parts_->push_offline(row, sink);
}

REPROCS_DETAIL_INLINE void Analysis::finish_offline(const FillSink& sink) { parts_->finish_offline(sink); }
REPROCS_DETAIL_INLINE Index Analysis::waiting_offline() const { return parts_->waiting_offline(); }
REPROCS_DETAIL_INLINE void Analysis::start_over() { parts_->start_over(); }
REPROCS_DETAIL_INLINE void Analysis::restart_summary(Index row) { parts_->summarizer().restart_at(row); }

REPROCS_DETAIL_INLINE void Analysis::limit_to(bool scores, bool fills) {
  options_.scores = options_.scores && scores;
  options_.fills = options_.fills && fills;
  parts_->limit_to(options_);
}

REPROCS_DETAIL_INLINE bool Analysis::trained() const { return parts_->trained(); }
REPROCS_DETAIL_INLINE Summary Analysis::summary() const { return parts_->summarizer().summary(); }

REPROCS_DETAIL_INLINE void Analysis::serialize(Writer& archive, Index /*channels*/) {
  archive("options", options_);
  archive("parts", *parts_);
}

/// Loads over fresh parts, so that whatever the state lacks starts anew.
REPROCS_DETAIL_INLINE void Analysis::serialize(Reader& archive, Index channels) {
  archive("options", options_);
  parts_ = std::make_unique<Parts>(channels, options_);
  archive("parts", *parts_);
}

}  // namespace reprocs::detail
// NOLINTEND(misc-definitions-in-headers)

#undef REPROCS_DETAIL_INLINE
