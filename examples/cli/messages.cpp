#include "messages.hpp"

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <system_error>

#include <nlohmann/json.hpp>
#include <poll.h>
#include <unistd.h>

namespace reprocs::cli {

std::string valid_utf8(std::string_view text) {
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

std::string printable(std::string_view text, std::size_t longest) {
  std::size_t length = std::min(text.size(), longest);
  while (length > 0 && length < text.size() && continues_a_character(text[length])) {
    --length;
  }
  std::string shown = valid_utf8(text.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, '?');
  return length < text.size() ? shown + "..." : shown;
}

std::string in_quotes(std::string_view text) { return '"' + printable(text) + '"'; }

std::string list_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 6);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) {
    list += (i == 0 ? "" : ", ") + in_quotes(names[i]);
  }
  return shown < names.size() ? concat(list, " and ", names.size() - shown, " more") : list;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string system_reason() { return std::generic_category().message(errno); }

void note(std::string_view message) {
  const std::string_view erase_progress = isatty(STDERR_FILENO) == 1 ? "\r\x1b[K" : "";
  pollfd room{STDERR_FILENO, POLLOUT, 0};
  poll(&room, 1, -1);  // A pipe that does not block would drop the message.
  std::cerr << concat(erase_progress, "reprocs: ", message, '\n');
}

}  // namespace reprocs::cli
