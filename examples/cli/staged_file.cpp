#include "staged_file.hpp"

#include <cerrno>
#include <mutex>
#include <random>
#include <set>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "destination.hpp"
#include "messages.hpp"

namespace reprocs::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staged_prefix = ".reprocs-unfinished-";
constexpr std::string_view lock_prefix = ".reprocs-lock-";

[[noreturn]] void fail_to_write(const fs::path& path) {
  throw DataError("cannot write ", path.string(), ": ", system_reason());
}

/// A lock ends with its process, so a staged file that can be locked was left by a run that was killed.
void remove_abandoned_files(const fs::path& folder) {
  static std::mutex mutex;
  static std::set<fs::path> cleared;  // A video stages each of its images, and must not list their folder each time.
  if (const std::lock_guard guard(mutex); !cleared.insert(folder).second) return;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with(staged_prefix)) continue;
    const Descriptor file(open(entry.path().c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0) unlink(entry.path().c_str());
  }
}

/// Only root may give a file away, but its owner may give it to any group of theirs.
void copy_ownership(const struct stat& from, const Descriptor& to) {
  [[maybe_unused]] const bool kept =
      fchown(to.get(), from.st_uid, from.st_gid) == 0 || fchown(to.get(), static_cast<uid_t>(-1), from.st_gid) == 0;
  fchmod(to.get(), from.st_mode & ACCESSPERMS);
}

}  // namespace

StagedFile::StagedFile(const fs::path& target) : target_(resolved(target)) {
  struct stat earlier {};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (replaces ? access(target_.c_str(), W_OK) != 0 : errno != ENOENT) fail_to_write(target);
  remove_abandoned_files(target_.parent_path());
  do {  // Until it is locked, another run may take it for abandoned.
    staged_ =
        target_.parent_path() / concat(staged_prefix, std::hex, std::random_device()(), target_.extension().string());
    const mode_t mode = replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    locked_ = Descriptor(open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!locked_) fail_to_write(target);
    flock(locked_.get(), LOCK_EX);
  } while (!is_open_as(staged_, locked_.get()));
  if (replaces) copy_ownership(earlier, locked_);
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::commit(bool durably) {
  // The new bytes must be on disk before the old ones go, or a power cut could lose both.
  const bool syncs = durably || access(target_.c_str(), F_OK) == 0;
  if ((syncs && !sync_file(locked_)) || rename(staged_.c_str(), target_.c_str()) != 0) fail_to_write(target_);
  staged_.clear();
  locked_ = Descriptor();
  if (durably && !sync_name(target_)) fail_to_write(target_);
}

StateLock::StateLock(const std::string& state) {
  const StagedFile trial(state);  // A state that cannot be saved is refused now, not hours on.
  const fs::path target = resolved(state);
  path_ = target.parent_path() / concat(lock_prefix, target.filename().string());
  do {  // The run before may remove the file between our opening and our locking it.
    locked_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE));
    // Another user's file can be locked too, though not over NFS.
    if (!locked_ && errno == EACCES) locked_ = Descriptor(open(path_.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    if (!locked_) fail_to_write(path_);
    if (flock(locked_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw DataError("the state ", state, " is in use by another run; wait for that to end, name another state, ",
                      "or read this one with --freeze");
    }
  } while (!is_open_as(path_, locked_.get()));
}

StateLock::~StateLock() { unlink(path_.c_str()); }

// Pipes, terminals and some file systems have nothing to sync, and say so with EINVAL.
bool sync_file(const Descriptor& file) { return fsync(file.get()) == 0 || errno == EINVAL; }

bool sync_name(const fs::path& file) {
  const Descriptor folder(open(resolved(file).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  return folder ? sync_file(folder) : errno == EACCES;  // A folder may allow writing and not reading.
}

}  // namespace reprocs::cli
