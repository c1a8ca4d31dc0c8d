#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include "examples/cli/formats/row_writer.hpp"
#include "scratch.hpp"

namespace reprocs::cli::testing {
namespace {

using Npy = Scratch;

std::string npy_file(const std::string& dictionary, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size() + 1);
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary + '\n' + data;
}

std::string npy_dictionary(const std::string& type, const std::string& shape, bool fortran = false) {
  return "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }";
}

template <class Stored>
std::string stored_bytes(const std::vector<Stored>& values, bool big_endian = false) {
  std::string bytes;
  for (const Stored value : values) {
    std::string one(sizeof(Stored), '\0');
    std::memcpy(one.data(), &value, sizeof(Stored));
    if (big_endian) std::reverse(one.begin(), one.end());
    bytes += one;
  }
  return bytes;
}

TEST_F(Npy, EveryRealTypeIsReadInBothByteOrders) {
  const auto check = [this]<class Stored>(const std::string& type, const std::vector<Stored>& stored, double first,
                                          double second) {
    for (const std::string order : {"<", ">"}) {
      const std::string file = npy_file(npy_dictionary(order + type, "(1, 2)"), stored_bytes(stored, order == ">"));
      EXPECT_THAT(parse(file).values, SameAs(Matrix<double>{{first, second}})) << order << type;
    }
  };
  check("f8", std::vector{0.1, -1e300}, 0.1, -1e300);
  check("f4", std::vector{0.5F, -3e9F}, 0.5, -3e9);
  check("f2", std::vector<std::uint16_t>{0xC100, 0x0001}, -2.5, 0x1p-24);
  check("i8", std::vector<std::int64_t>{-5'000'000'000, 1}, -5e9, 1);
  check("i4", std::vector<std::int32_t>{-70'000, 1}, -7e4, 1);
  check("i2", std::vector<std::int16_t>{-300, 1}, -300, 1);
  check("i1", std::vector<std::int8_t>{-3, 1}, -3, 1);
  check("u8", std::vector<std::uint64_t>{1ULL << 63U, 1}, 0x1p63, 1);
  check("u4", std::vector<std::uint32_t>{4'000'000'000, 1}, 4e9, 1);
  check("u2", std::vector<std::uint16_t>{65'000, 1}, 65e3, 1);
  check("u1", std::vector<std::uint8_t>{255, 1}, 255, 1);
  check("b1", std::vector<std::uint8_t>{0, 1}, 0, 1);
}

TEST_F(Npy, EveryVersionAndOrderOfKeysIsRead) {
  for (const char version : {'\1', '\2', '\3'}) {
    const std::string file =
        npy_file("{'shape': (2L, 2L), \"fortran_order\":False,'descr':'|u1'}", "\1\2\3\4", version);
    EXPECT_THAT(parse(file).values, SameAs(Matrix<double>{{1, 2}, {3, 4}}));
  }
}

TEST_F(Npy, TheFirstAxisIsTimeInEitherOrder) {
  const std::string data = "\1\2\3\4\5\6\7\10";
  const auto read = [&](const std::string& shape, bool fortran, bool transpose = false) {
    return parse(npy_file(npy_dictionary("|u1", shape, fortran), data), {.transpose = transpose}).values;
  };
  EXPECT_THAT(read("(8,)", false), SameAs(Matrix<double>(Vector<double>::LinSpaced(8, 1, 8))));
  EXPECT_THAT(read("(2, 2, 2)", false), SameAs(Matrix<double>{{1, 2, 3, 4}, {5, 6, 7, 8}}));
  EXPECT_THAT(read("(2, 4)", true), SameAs(Matrix<double>{{1, 3, 5, 7}, {2, 4, 6, 8}}));
  EXPECT_THAT(read("(2, 2, 2)", true), SameAs(Matrix<double>{{1, 5, 3, 7}, {2, 6, 4, 8}}));
  EXPECT_THAT(read("(4, 2)", false, true), SameAs(Matrix<double>{{1, 3, 5, 7}, {2, 4, 6, 8}}));
}

TEST_F(Npy, FortranOrderIsReadAcrossStripes) {
  std::srand(5);
  const Matrix<float> values = Matrix<float>::Random(7001, 333);
  const std::string data(reinterpret_cast<const char*>(values.data()), sizeof(float) * 7001 * 333);
  const Table table = parse(npy_file(npy_dictionary("<f4", "(7001, 333)", true), data));
  EXPECT_TRUE(::testing::Value(table.values, SameAs(Matrix<double>(values.cast<double>()))));
}

TEST_F(Npy, ColumnsCanBeDropped) {
  const Table table = parse(npy_file(npy_dictionary("|u1", "(2, 3)"), "\1\2\3\4\5\6"), {.drop = {"1"}});
  EXPECT_THAT(table.values, SameAs(Matrix<double>{{1, 3}, {4, 6}}));
  EXPECT_THAT(table.text[1], ElementsAre("5"));
}

TEST_F(Npy, AMarkerIsFoundInSinglePrecisionToo) {
  const std::string file = npy_file(npy_dictionary("<f4", "(1, 2)"), stored_bytes<float>({-999.9F, 2}));
  EXPECT_THAT(parse(file, {.missing = {-999.9}}).values, SameAs(Matrix<double>{{std::nan(""), 2}}));
}

TEST_F(Npy, WhatCannotBeReadIsRefusedWithItsCause) {
  const auto why = [this](const std::string& type, const std::string& shape, const std::string& data = "") {
    return refusal(npy_file(npy_dictionary(type, shape), data));
  };
  EXPECT_THAT(why("<f8", "(3, 2)", std::string(40, '\0')), HasSubstr("promises 3 rows of 16 bytes, but only 40"));
  EXPECT_THAT(why("<f8", "(18446744073709551615, 2)"), HasSubstr("cut short"));
  EXPECT_THAT(why("<f8", "(1, 4294967296, 4294967296)"), HasSubstr("limit"));
  EXPECT_THAT(why("<c16", "(1,)"), HasSubstr("\"<c16\""));
  EXPECT_THAT(why("|O", "(1,)"), HasSubstr("\"|O\""));
  EXPECT_THAT(why("<f8", "(0, 4)"), HasSubstr("no rows"));
  EXPECT_THAT(why("<f8", "(-1, 4)"), HasSubstr("damaged"));
  EXPECT_THAT(why("<f8", "(2, 2)", stored_bytes<double>({1, 2, 3, std::numeric_limits<double>::infinity()})),
              HasSubstr("row 1, channel 1 is infinite"));
  EXPECT_THAT(refusal(npy_file("{'descr': [('a', '<f8')]}", "")), HasSubstr("named fields"));
  EXPECT_THAT(refusal(npy_file("{}", "", 4)), HasSubstr("version 4"));
  EXPECT_THAT(refusal(npy_file(npy_dictionary("<f8", "(1,)"), "").substr(0, 30)), HasSubstr("inside its .npy header"));
}

TEST_F(Npy, WritingFollowsTheFormat) {
  OutputFile file(path("out.npy"));
  const Layout layout = parse("time,a,b\n10:00,1,2\n").layout;
  const auto writer = open_writer(file, layout, {.path = "out.npy", .input_path = "", .float32 = true});
  writer->write(std::vector{1.0, 2.5}, {"10:00"});
  writer->finish();
  file.commit();
  std::string dictionary = npy_dictionary("<f4", "(1,2,)");
  dictionary.resize(128 - 11, ' ');
  EXPECT_EQ(get("out.npy"), npy_file(dictionary, stored_bytes<float>({1, 2.5})));
}

}  // namespace
}  // namespace reprocs::cli::testing
