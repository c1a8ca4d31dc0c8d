#include <limits>

#include "examples/cli/formats/cells.hpp"
#include "scratch.hpp"

namespace reprocs::cli::testing {
namespace {

using TableForms = Scratch;

const double gap = std::numeric_limits<double>::quiet_NaN();
const Matrix<double> readings{{1234.5, -2, 0.25}, {7, gap, 1e-3}, {-0.5, 12, 3}};

TEST_F(TableForms, EveryWayOfSavingGivesTheSameValuesAndNames) {
  for (const std::string text : {
           "a,b,c\n1234.5,-2,0.25\n7,,1e-3\n-0.5,12,3\n",
           "a,b,c\r\n1234.5,-2,0.25\r\n7,NA,1e-3\r\n-0.5,12,3",
           "a,b,c\r1234.5,-2,.25\r7,n/a,1E-03\r-0.5,+12,3.\r",
           "\uFEFFa;b;c\n1234,5;-2;0,25\n7;NULL;0,001\n-0,5;12;3\n",
           "a;b;c\n1.234,5;-2;0,25\n7;-;1,0E-3\n-0,5;12;3\n",
           "a;b;c\n1\u00A0234,5;\u22122;0,25\n7;#N/A;0,001\n\u22120,5;12;3\n",
           "a\tb\tc\n1,234.5\t-2\t0.25\n7\t\t0.001\n-0.5\t12\t3\n",
           "  a    b  c\n1234.5 -2\t 0.25 \n 7 nan 0.001 \n-0.5 12 3 \n",
           "# a b c\n1234.5 -2 0.25\n7 -nan 0.001\n# a remark\n-0.5 12 3\n",
           "a|b|c\n1234.5|-2|0.25\n7|None|0.001\n-0.5|12|3\n",
           "\"a\",\"b\",\"c\"\n\"1234,5\",\"-2\",\"0,25\"\n\"7\",\"\",\"0,001\"\n\"-0,5\",\" 12 \",\"3\"\n",
           "a, b, c\n1234.5, -2, 0.25\n7, NaN, 0.001\n-0.5, 12, 3\n",
           "a,b,c,\n1234.5,-2,0.25,\n7,,0.001,\n-0.5,12,3,\n",
           "a,b,c\n1234.5,-2,0.25,\n7,,0.001,\n-0.5,12,3,\n",
           "\nPump test 4, March\n\na,b,c\n\n1234.5,-2,0.25\n   \n7,,0.001\n-0.5,12,3\n\n\n",
           "Pump test,,\nRate,100,\n,,\na,b,c\nbar,bar,m/s\n1234.5,-2,0.25\n7,,0.001\n-0.5,12,3\n",
           "sep=;\na;b;c\n1234.5;-2;0.25\n7;;0.001\n-0.5;12;3\n",
           "a,b,c\n1234.5,-2,0.25\n7,,0.001\na,b,c\n-0.5,12,3\n",
           "time,a,b,note,c\n10:00,1234.5,-2,\"x, \"\"y\"\"\nz\",0.25\n,,,,\n10:01,7,,,0.001\n10:02,-0.5,12,ok,3\n",
           "time,index,a,b,c\n,-,-,-,-\n10:00,0,1234.5,-2,0.25\n10:01,1,7,,0.001\n10:02,2,-0.5,12,3\n",
           ",a,b,c\n0,1234.5,-2,0.25\n1,7,,0.001\n2,-0.5,12,3\n",
           "\"a\" \"b\" \"c\"\n\"r1\" 1234.5 -2 0.25\n\"r2\" 7 NA 0.001\n\"r3\" -0.5 12 3\n",
           "\"a\"\t\"b\"\t\"c\"\n\"1\"\t1234.5\t-2\t0.25\n\"2\"\t7\t<NA>\t0.001\n\"3\"\t-0.5\t12\t3\n",
           "year,month,day,a,b,c\n2026,1,31,1234.5,-2,0.25\n2026,2,1,7,#NV,0.001\n2026,2,2,-0.5,12,3\n",
       }) {
    SCOPED_TRACE(text);
    const Table table = parse(text);
    EXPECT_THAT(table.values, SameAs(readings));
    EXPECT_THAT(table.layout.channel_names, ElementsAre("a", "b", "c"));
  }
}

TEST_F(TableForms, WithoutAHeaderColumnsGoByPosition) {
  for (const std::string title : {"", "Pump test\n", "# run 4\n", "Pump test,,\n,,\n"}) {
    const Table table = parse(title + "1234.5,-2,0.25\n7,,0.001\n-0.5,12,3\n");
    EXPECT_THAT(table.values, SameAs(readings));
    EXPECT_THAT(table.layout.channel_names, ElementsAre("0", "1", "2"));
  }
}

TEST_F(TableForms, Utf16IsConverted) {
  for (const bool big_endian : {false, true}) {
    std::string bytes;
    for (const char16_t unit : std::u16string(u"\uFEFFdébit\t温度\r\n1\t2.5\r\n3\t4\r\n")) {
      bytes += static_cast<char>(big_endian ? unit >> 8U : unit & 0xFFU);
      bytes += static_cast<char>(big_endian ? unit & 0xFFU : unit >> 8U);
    }
    const Table table = parse(bytes);
    EXPECT_THAT(table.layout.channel_names, ElementsAre("débit", "温度"));
    EXPECT_THAT(table.values, SameAs(Matrix<double>{{1, 2.5}, {3, 4}}));
  }
}

TEST_F(TableForms, RowsOfGapsAreRows) {
  EXPECT_THAT(parse("a,b\n,\n1,2\nNA,NA\n").values, SameAs(Matrix<double>{{gap, gap}, {1, 2}, {gap, gap}}));
  EXPECT_THAT(parse("time,a,b\n10:00,,\n10:01,1,\n").values, SameAs(Matrix<double>{{gap, gap}, {1, gap}}));
}

TEST_F(TableForms, OneColumnIsATable) {
  EXPECT_THAT(parse("water level\n1.5\n2\n").values, SameAs(Matrix<double>{{1.5}, {2}}));
}

TEST_F(TableForms, ADateAndATimeOfDayMakeOneTimestamp) {
  const Table table = parse("site;day;clock;a\nx;01.03.2026;10:00:00;1,5\nx;01.03.2026;10:00:01;2,5\n");
  EXPECT_THAT(table.text[1], ElementsAre("x", "01.03.2026", "10:00:01"));
  EXPECT_EQ(table.layout.timestamp(table.text[1]), "01.03.2026 10:00:01");
  const Table plain = parse("Date,Time,a\n20260301,10:00:00,1.5\n20260301,10:00:01,2.5\n");
  EXPECT_EQ(plain.layout.timestamp(plain.text[1]), "20260301 10:00:01");
}

TEST_F(TableForms, ATimestampIsPreferredToAnIndexOrAnAddress) {
  const Table table = parse(",host,when,a\n0,10.0.0.12,2026-03-01 10:00,1.5\n1,10.0.0.12,2026-03-01 10:01,2\n");
  EXPECT_EQ(table.layout.timestamp(table.text[1]), "2026-03-01 10:01");
}

TEST_F(TableForms, ADecimalCommaMayShowItselfLate) {
  std::string text = "a;b\n";
  for (int row = 0; row < 2000; ++row) text += "1;2\n";
  EXPECT_THAT(parse(text + "1,25;2\n1,234;2\n").values.bottomRows(2), SameAs(Matrix<double>{{1.25, 2}, {1.234, 2}}));
  EXPECT_EQ(parse("a;b\n2,092E+01;1,000E-01\n").values(0, 0), 20.92);
}

TEST_F(TableForms, ATableCanBeTransposed) {
  const Table table =
      parse("Pumps\ntime,10:00,10:01,10:02\na,1234.5,7,-0.5\nb,-2,,12\nc,0.25,0.001,3\n", {.transpose = true});
  EXPECT_THAT(table.values, SameAs(readings));
  EXPECT_THAT(table.layout.channel_names, ElementsAre("a", "b", "c"));
  EXPECT_EQ(table.layout.timestamp(table.text[2]), "10:02");
}

TEST_F(TableForms, ColumnsCanBePickedAndDropped) {
  const std::string text = "a,b,c,d\n1,2,3,4\n5,1,7,2\n";
  EXPECT_THAT(parse(text, {.columns = {"d", "a..b"}}).layout.channel_names, ElementsAre("a", "b", "d"));
  const Table table = parse(text, {.drop = {"b..c"}});
  EXPECT_THAT(table.values, SameAs(Matrix<double>{{1, 4}, {5, 2}}));
  EXPECT_THAT(table.text[1], ElementsAre("1", "7"));
  EXPECT_THAT(refusal(text, {.drop = {"e"}}), AllOf(HasSubstr("no column \"e\""), HasSubstr("\"d\"")));
}

TEST_F(TableForms, RandomValuesSurviveWritingAndReadingAcrossBuffers) {
  std::srand(3);
  const Matrix<double> values =
      (40 * Matrix<double>::Random(4000, 9)).array().exp() * Matrix<double>::Random(4000, 9).array();
  for (const std::string_view marks : {",.", ";,", "\t,", " ."}) {
    std::string text;
    for (Index row = 0; row < values.rows(); ++row) {
      for (const double value : values.row(row)) {
        append_number(text, value, marks[1]);
        text += marks[0];
      }
      text.back() = '\r';
      text += '\n';
    }
    EXPECT_TRUE(::testing::Value(parse(text).values, SameAs(values))) << marks;
  }
}

}  // namespace
}  // namespace reprocs::cli::testing
