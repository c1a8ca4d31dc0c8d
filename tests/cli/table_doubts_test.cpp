#include "examples/cli/formats/cell_splitter.hpp"
#include "scratch.hpp"

namespace reprocs::cli::testing {
namespace {

using TableDoubts = Scratch;

TEST_F(TableDoubts, AHeaderOfNumbersNeedsAnOption) {
  for (const std::string text :
       {"773869,767541\n64.3,67.6\n62.6,68.5\n", "0,1\n0.3,0.6\n0.2,0.5\n", "7738,7675\n64,67\n62,68\n",
        "400.5,401,401.5,402,402.5,403\n3,1,4,1,5,9\n2,6,5,3,5,8\n"}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 1"), HasSubstr("--header"), HasSubstr("--no-header"))) << text;
    EXPECT_EQ(parse(text, {.header = true}).values.rows(), 2);
    EXPECT_EQ(parse(text, {.header = false}).values.rows(), 3);
  }
}

TEST_F(TableDoubts, OrdinaryFirstRowsDoNot) {
  EXPECT_EQ(parse("0,0,0\n0.3,0.6,1.5\n0.2,0.5,1.1\n").values.rows(), 3);
  EXPECT_EQ(parse("63,70,65\n64,67,61\n62,68,66\n").values.rows(), 3);
  EXPECT_THAT(parse("when,001001,001002\n2014/05/01,138,89\n2014/05/02,124,85\n").layout.channel_names,
              ElementsAre("001001", "001002"));
}

TEST_F(TableDoubts, ANumberWithTwoReadingsNeedsAnOption) {
  const std::string text = "a\tb\n1,234\t5\n7\t2,500\n";
  EXPECT_THAT(refusal(text), AllOf(HasSubstr("line 2"), HasSubstr("\"1,234\""), HasSubstr("--decimal point (1234)"),
                                   HasSubstr("--decimal comma (1.234)")));
  EXPECT_EQ(parse(text, {.decimal = '.'}).values(0, 0), 1234);
  EXPECT_EQ(parse(text, {.decimal = ','}).values(0, 0), 1.234);
  EXPECT_THAT(refusal("a;b\n1.234;5\n"), HasSubstr("--decimal"));
  EXPECT_THAT(refusal("a\tb\n1.003\t5\n996\t4\n998\t5\n"), HasSubstr("--decimal"));
  EXPECT_EQ(parse("a\tb\n1.003\t500\n2.996\t400\n").values(0, 0), 1.003);
  EXPECT_EQ(parse("a,b\n1.234,5\n").values(0, 0), 1.234);
}

TEST_F(TableDoubts, ADoubtfulNumberFarDownIsNotGuessed) {
  std::string text = "a;b\n";
  for (int row = 0; row < 2000; ++row) text += "1;2\n";
  EXPECT_THAT(refusal(text + "1,234;2\n"), AllOf(HasSubstr("line 2002"), HasSubstr("--decimal")));
}

TEST_F(TableDoubts, AClockIsNotASensor) {
  const std::string rows = "10,3\n20,1\n30,4\n40,1\n50,5\n";
  for (const std::string name : {"time", "Time (s)", "t", "index", "Unnamed: 0"}) {
    const Table table = parse(name + ",a\n" + rows);
    EXPECT_THAT(table.layout.channel_names, ElementsAre("a")) << name;
    EXPECT_EQ(table.layout.timestamp(table.text[1]), "20");
  }
  EXPECT_THAT(refusal(rows), AllOf(HasSubstr("--time \"0\""), HasSubstr("--no-time")));
  EXPECT_THAT(refusal("1767225600,3\n1767225607,1\n1767225609,4\n1767225640,1\n1767225641,5\n"), HasSubstr("--time"));
  EXPECT_EQ(parse(rows, {.time = "0"}).values.cols(), 1);
  EXPECT_EQ(parse(rows, {.no_time = true}).values.cols(), 2);
  EXPECT_EQ(parse("t_inlet,T,heat index\n20.1,5,7\n20.2,6,9\n20.9,9,10\n").values.cols(), 3);
  EXPECT_EQ(parse("response time,a\n3,1\n9,2\n4,1\n").values.cols(), 2);
}

TEST_F(TableDoubts, ABadCellIsNamedWithItsLineAndColumn) {
  for (const std::string cell :
       {"oops", "inf", "-Infinity", "1e999", "#DIV/0!", "1.2.3", "0x10", "--1", "1e", "12 3"}) {
    EXPECT_THAT(refusal("a,b\n\n1,2\n3," + cell + "\n5,6\n"),
                AllOf(HasSubstr("line 4, column 2"), HasSubstr("\"b\""), HasSubstr('"' + cell + '"')));
  }
  EXPECT_THAT(refusal("time,a,b\n10:00,ERR,ERR\n10:01,1,2\n"), HasSubstr("line 2, column 2"));
  EXPECT_THAT(refusal("a,b\n1,2\n#DIV/0!,4\n"), HasSubstr("line 3, column 1"));
  EXPECT_THAT(refusal("1,x,3\n4,5,6\n7,8,9\n"), HasSubstr("line 1, column 2"));
  EXPECT_THAT(refusal("n,a\n\"x\ny\",1\nz,?\n"), HasSubstr("line 4, column 2"));
  EXPECT_THAT(refusal("a,b\n1,2\n3,\x1b[2J\n"), HasSubstr("\"?[2J\""));
}

TEST_F(TableDoubts, RowsThatAreNotDataAreRefused) {
  EXPECT_THAT(refusal("a,b,c\n1,2,3\n4,5,6\n7,8"), HasSubstr("line 4 has 2 cells, but the table has 3"));
  EXPECT_THAT(refusal("a,b\n1,2\n3,4\n5,6,7\n"), HasSubstr("line 4 has 3 cells"));
  EXPECT_THAT(refusal("a,b,c\n1,2\n3,4\n"), HasSubstr("line 1 has 3 names"));
  EXPECT_THAT(refusal("a,b\n1,2\n3,\"4\n5,6\n"), HasSubstr("line 3 opens a quote"));
  EXPECT_THAT(refusal("time,a\n10:00,1\n10:01,2\nTotal,3\n"), HasSubstr("\"Total\" is not a time"));
  EXPECT_THAT(refusal("a,b\n1,12 kg\n2,13 kg\n"), AllOf(HasSubstr("\"12 kg\""), HasSubstr("--drop \"b\"")));
}

TEST_F(TableDoubts, LenientReadingMakesGapsOfThem) {
  const Table table = parse("a,b\n1,2\n3,oops\n5\n7,8\n", {.lenient = true});
  const double none = std::nan("");
  EXPECT_THAT(table.values, SameAs(Matrix<double>{{1, 2}, {3, none}, {none, none}, {7, 8}}));
}

TEST_F(TableDoubts, WhatIsNotATableIsRefused) {
  EXPECT_THAT(refusal(""), HasSubstr("no rows"));
  EXPECT_THAT(refusal("a,b,c\n"), HasSubstr("no rows"));
  EXPECT_THAT(refusal(std::string("PK\3\4\0\0", 6)), HasSubstr(".npz"));
}

TEST_F(TableDoubts, LimitsAreStated) {
  EXPECT_THAT(refusal(std::string(longest_line + 1, '1')), HasSubstr("line 1 is longer than the limit of 64 MiB"));
  std::string wide;
  for (std::size_t column = 0; column <= most_table_columns; ++column) wide += "1,";
  EXPECT_THAT(refusal(wide), HasSubstr("more than 1000000 columns"));
}

}  // namespace
}  // namespace reprocs::cli::testing
