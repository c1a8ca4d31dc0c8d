#include "line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <iterator>

#include "examples/cli/messages.hpp"
#include "examples/cli/signals.hpp"

namespace reprocs::cli {

LineReader::LineReader(InputFile& input, bool live) : input_(input), live_(live), chunk_(1 << 17) {
  constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
  if (input.starts_with("\xFF\xFE") || input.starts_with("\xFE\xFF")) {
    saw_byte_order_mark_ = true;
    decoder_.reset(iconv_open("UTF-8", "UTF-16"));
    if (reinterpret_cast<std::intptr_t>(decoder_.get()) == -1) {
      static_cast<void>(decoder_.release());
      throw DataError(input.name(), " is in UTF-16, which this system cannot convert; save it as UTF-8");
    }
  } else if (input.starts_with(utf8_mark)) {
    saw_byte_order_mark_ = true;
    input.read(chunk_.data(), utf8_mark.size());
  }
}

std::optional<std::string_view> LineReader::next() {
  if (!put_back_.empty()) {
    replayed_ = std::move(put_back_.front());
    put_back_.pop_front();
    number_ = replayed_.number;
    line_end_ = replayed_.end;
    return replayed_.text;
  }
  while (!find_line_end()) {
    if (fill()) continue;
    if (start_ == buffer_.size() || stop_requested()) return std::nullopt;  // A signal can come in mid-line.
    buffer_ += '\n';
  }
  after_carriage_return_ = buffer_[scanned_] == '\r';
  if (after_carriage_return_ && !live_ && scanned_ + 1 == buffer_.size()) fill();
  line_end_ = !after_carriage_return_ ? "\n" : buffer_[scanned_ + 1] == '\n' ? "\r\n" : "\r";
  const std::string_view line = std::string_view(buffer_).substr(start_, scanned_ - start_);
  saw_carriage_return_ = saw_carriage_return_ || after_carriage_return_;
  start_ = ++scanned_;
  number_ = ++lines_read_;
  return line;
}

bool LineReader::has_line() { return !put_back_.empty() || find_line_end(); }

void LineReader::put_back(std::vector<Line> lines) {
  put_back_.insert(put_back_.begin(), std::make_move_iterator(lines.begin()), std::make_move_iterator(lines.end()));
}

bool LineReader::find_line_end() {
  if (after_carriage_return_ && start_ < buffer_.size()) {
    after_carriage_return_ = false;
    if (buffer_[start_] == '\n') scanned_ = ++start_;
  }
  // Searching a short stretch at a time keeps the cost linear, whichever of the two characters a file lacks.
  constexpr std::size_t stretch_bytes = 2048;
  while (scanned_ < buffer_.size()) {
    const std::string_view stretch = std::string_view(buffer_).substr(scanned_, stretch_bytes);
    const std::string_view to_line_feed = stretch.substr(0, stretch.find('\n'));
    const std::size_t length = std::min(to_line_feed.size(), to_line_feed.find('\r'));
    scanned_ += length;
    if (scanned_ - start_ > longest_line) {
      throw DataError(input_.name(), ": line ", lines_read_ + 1, " is longer than the limit of ", longest_line >> 20U,
                      " MiB");
    }
    if (length < stretch.size()) return true;
  }
  return false;
}

bool LineReader::fill() {
  buffer_.erase(0, start_);
  scanned_ -= start_;
  start_ = 0;
  const std::string_view bytes(chunk_.data(), input_.read_some(chunk_.data(), chunk_.size()));
  if (decoder_) {
    append_decoded(bytes);
  } else {
    buffer_ += bytes;
  }
  return !bytes.empty();
}

void LineReader::append_decoded(std::string_view bytes) {
  undecoded_ += bytes;
  char* source = undecoded_.data();
  std::size_t unread = undecoded_.size();
  std::size_t room = 2 * unread;
  buffer_.resize(buffer_.size() + room);
  char* target = buffer_.data() + buffer_.size() - room;
  if (iconv(decoder_.get(), &source, &unread, &target, &room) == static_cast<std::size_t>(-1) && errno != EINVAL) {
    throw DataError(input_.name(), " begins as UTF-16, but is not valid UTF-16 after line ", lines_read_);
  }
  buffer_.resize(buffer_.size() - room);
  undecoded_.erase(0, undecoded_.size() - unread);
}

}  // namespace reprocs::cli
