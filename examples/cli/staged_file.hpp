#pragma once

#include <filesystem>
#include <string>

#include "descriptor.hpp"

namespace reprocs::cli {

/// A hidden file beside `target`, with the same extension, that takes its place in one step on `commit`.
/// Without a commit it is removed, and the target stays as it was. What a killed run leaves, the next one removes.
class StagedFile {
 public:
  explicit StagedFile(const std::filesystem::path& target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// Where to write. The file exists, and is empty at first.
  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }
  /// If `durably`, it returns once a power cut can no longer undo it.
  void commit(bool durably = false);

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;
  Descriptor locked_;  ///< The lock tells other runs that the file is not abandoned.
};

/// The sole right to save to a state file. Take it before reading the state. A run that only reads needs none, since
/// a state is replaced in one step. Throws DataError if the state is in use, or could not be saved.
class StateLock {
 public:
  explicit StateLock(const std::string& state);
  StateLock(const StateLock&) = delete;
  StateLock& operator=(const StateLock&) = delete;
  ~StateLock();

 private:
  std::filesystem::path path_;  ///< A file of its own, since each save makes the state a new file.
  Descriptor locked_;
};

/// Waits until the file's bytes are on the disk. Returns false on failure.
bool sync_file(const Descriptor& file);

/// The same for the file's entry in its folder.
bool sync_name(const std::filesystem::path& file);

}  // namespace reprocs::cli
