#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <reprocs/core/types.hpp>

#include "examples/cli/formats/row_reader.hpp"

namespace reprocs::cli::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// All that the reader makes of a file. As in the file, rows are time.
struct Table {
  Layout layout;
  Matrix<double> values;
  std::vector<TextCells> text;
};

/// Equal shapes and values, with NaN equal to NaN.
MATCHER_P(SameAs, expected, "") {
  return arg.rows() == expected.rows() && arg.cols() == expected.cols() &&
         (arg.array() == expected.array() || (arg.array().isNaN() && expected.array().isNaN())).all();
}

inline std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// A test with a folder of its own.
class Scratch : public ::testing::Test {
 public:
  Scratch() : folder_((std::filesystem::temp_directory_path() / "reprocs-test-XXXXXX").string()) {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  ~Scratch() override { std::filesystem::remove_all(folder_); }

 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }

  void put(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  [[nodiscard]] std::string get(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

  [[nodiscard]] std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) names.insert(entry.path().filename());
    return names;
  }

  [[nodiscard]] Table load(const std::string& name, const ReadOptions& options = {}) const {
    InputFile input(path(name));
    const std::unique_ptr<RowReader> reader = open_reader(input, options);
    Table table{reader->layout(), {}, {}};
    const std::size_t channels = table.layout.channels();
    std::vector<double> values;
    for (Block block; reader->read(block);) {
      values.insert(values.end(), block.values.data(), block.values.data() + block.rows * channels);
      table.text.insert(table.text.end(), block.text.data(), block.text.data() + block.rows);
    }
    table.values =
        Matrix<double>::Map(values.data(), static_cast<Index>(channels), detail::count(table.text)).transpose();
    return table;
  }

  [[nodiscard]] Table parse(const std::string& bytes, const ReadOptions& options = {}) const {
    put("input", bytes);
    return load("input", options);
  }

  /// What the reader says on standard error about the bytes.
  [[nodiscard]] std::string notes(const std::string& bytes, const ReadOptions& options = {}) const {
    ::testing::internal::CaptureStderr();
    const std::string error = refusal(bytes, options);
    EXPECT_THAT(error, IsEmpty());
    return ::testing::internal::GetCapturedStderr();
  }

  /// The message with which the reader refuses the bytes.
  [[nodiscard]] std::string refusal(const std::string& bytes, const ReadOptions& options = {}) const {
    try {
      static_cast<void>(parse(bytes, options));
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  }

 private:
  std::string folder_;
};

}  // namespace reprocs::cli::testing
