#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "examples/cli/messages.hpp"
#include "scratch.hpp"

// Tables as loggers, dashboards and databases write them.
namespace reprocs::cli::testing {
namespace {

using LoggerTables = Scratch;

double reading_at(int row, int sensor) { return std::round(2000 + 300 * std::sin(0.7 * row + 2.1 * sensor)) / 100; }

std::string minute_stamp(int row) {
  const auto padded = [](int value) { return concat(value / 10, value % 10); };
  return concat("2026-05-", padded(1 + row / 1440), ' ', padded(row / 60 % 24), ':', padded(row % 60));
}

std::string table_of(const std::string& header, int rows, const std::function<std::string(int)>& line) {
  std::string text = header + '\n';
  for (int row = 0; row < rows; ++row) text += line(row) + '\n';
  return text;
}

/// Four sensors, of which the first `marked` give `marker` on every fiftieth row.
std::string with_marker(const std::string& marker, int marked) {
  return table_of("time,a,b,c,d", 300, [&](int row) {
    std::string line = minute_stamp(row);
    for (int sensor = 0; sensor < 4; ++sensor) {
      line += ',' + (sensor < marked && row % 50 == 0 ? marker : concat(reading_at(row, sensor)));
    }
    return line;
  });
}

TEST_F(LoggerTables, AMarkerThatIsNamedIsAGap) {
  const Matrix<double> blank = parse(with_marker("", 2)).values;
  for (const std::string marker : {"-9999", "-9999.00", "-9.999e3", "999.9"}) {
    EXPECT_THAT(parse(with_marker(marker, 2), {.missing = {999.9, -9999}}).values, SameAs(blank)) << marker;
  }
  EXPECT_THAT(notes(with_marker("-9999", 2), {.missing = {-9999}}), IsEmpty());
  EXPECT_THAT(refusal(with_marker("", 2), {.missing = {std::nan("")}}), HasSubstr("finite"));
}

TEST_F(LoggerTables, AMarkerThatIsNotNamedIsPointedOut) {
  for (const std::string marker : {"-9999", "-200", "-1", "85", "9.96921e+36"}) {
    EXPECT_THAT(notes(with_marker(marker, 2)),
                AllOf(HasSubstr("12 times"), HasSubstr("\"a\", \"b\","), HasSubstr("--missing=" + marker + '\n')));
  }
  EXPECT_THAT(notes(with_marker("-999", 1)), HasSubstr("--missing=-999"));
  EXPECT_THAT(notes(with_marker("-999", 2) + "2026-05-02 00:00,900,900,900,900\n2026-05-02 00:01,901,901,901,901\n"),
              HasSubstr("--missing=-999"));
  EXPECT_THAT(notes("a,dead\n1,-9999\n3,-9999\n2,-9999\n"), HasSubstr("-9999 occurs 3 times"));
}

TEST_F(LoggerTables, AReadingThatRecursIsNoMarker) {
  EXPECT_THAT(notes(with_marker("0", 4)), IsEmpty());   // Switched off.
  EXPECT_THAT(notes(with_marker("25", 4)), IsEmpty());  // Saturated.
  EXPECT_THAT(notes(with_marker("60", 1)), IsEmpty());
  EXPECT_THAT(notes(table_of("a,b", 99, [](int row) { return row % 9 == 4 ? "24,24" : "5,5"; })), IsEmpty());
}

TEST_F(LoggerTables, LongFormIsRefusedInAnyOrder) {
  using Form = std::pair<std::string, std::function<std::string(int, int)>>;
  const std::vector<Form> forms{
      {"time,what,value", [](int t, int s) { return concat(minute_stamp(t), ",s", s, ',', reading_at(t, s)); }},
      {"what;value;time", [](int t, int s) { return concat('s', s, ';', t * t % 7, ",5;", minute_stamp(t), ":0", s); }},
      {"time,what_id,value", [](int t, int s) { return concat(1767225600 + t, ',', s, ',', reading_at(t, s)); }},
      {"time,what,lat,value,unit",
       [](int t, int s) { return concat(minute_stamp(t), ",s", s, ',', 50.5 + s, ',', reading_at(t, s), ",C"); }},
      {"#group,false,false,true,false,false,true\n#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,"
       "string\n"
       "#default,_result,,,,,\n,result,table,_start,time,value,what",
       [](int t, int s) {
         return concat(",,", s, ',', minute_stamp(0), ',', minute_stamp(t), ',', reading_at(t, s), ",s", s);
       }}};
  for (const auto& [header, line] : forms) {
    for (const auto& [times, sensors] : {std::pair{6, 3}, {1100, 2}, {10, 300}}) {
      std::vector<std::pair<int, int>> cells;
      for (int i = 0; i < times * sensors; ++i) cells.emplace_back(i % times, i / times);
      for (const std::string order : {"by sensor", "by time", "shuffled"}) {
        if (order == "by time") std::sort(cells.begin(), cells.end());
        if (order == "shuffled") std::shuffle(cells.begin(), cells.end(), std::mt19937(1));
        if (order == "by sensor" && times < 8 && header.starts_with("what;")) continue;  // Too short to tell.
        std::string text = header + '\n';
        for (const auto& [time, sensor] : cells) text += line(time, sensor) + '\n';
        EXPECT_THAT(refusal(text),
                    AllOf(HasSubstr("pivot"), HasSubstr("\"time\""), HasSubstr("\"value\""), HasSubstr("\"what")))
            << header << ' ' << order << ' ' << times;
      }
    }
  }
}

TEST_F(LoggerTables, SitesThatTakeTurnsAreLongFormToo) {
  const std::string text = table_of("time,site,a,b,c,d,e", 90, [](int row) {
    return concat(minute_stamp(row / 3), ",s", row % 3, ",1,2,3,4,", reading_at(row, 0));
  });
  EXPECT_THAT(refusal(text), HasSubstr("pivot"));
  EXPECT_EQ(parse(text, {.drop = {"site"}}).values.rows(), 90);
  const auto by_number = [](int row) { return concat(minute_stamp(row / 3), ',', row % 3, ',', reading_at(row, 0)); };
  EXPECT_THAT(refusal(table_of("", 90, by_number)), HasSubstr("pivot"));
}

TEST_F(LoggerTables, LongFormIsKnownByItsNamesWhereTheTimesSayNothing) {
  const auto melted = [](int row) { return concat(row, ",s", row / 1500, ',', reading_at(row, 0)); };
  EXPECT_THAT(refusal(table_of(",variable,value", 3000, melted)), HasSubstr("pivot"));
}

TEST_F(LoggerTables, ALabelDoesNotMakeLongForm) {
  const auto accepted = [this](int sensors, const std::function<std::string(int)>& time_and_label) {
    std::string header = "time,label";
    for (int sensor = 0; sensor < sensors; ++sensor) header += concat(",s", sensor);
    return refusal(table_of(header, 600, [&](int row) {
      std::string line = time_and_label(row);
      for (int sensor = 0; sensor < sensors; ++sensor) line += concat(',', reading_at(row, sensor));
      return line;
    }));
  };
  EXPECT_EQ(accepted(1, [](int row) { return minute_stamp(row) + (row % 10 == 3 ? ",bad" : ",good"); }), "");
  EXPECT_EQ(accepted(2, [](int row) { return minute_stamp(row) + (row % 2 == 0 ? ",fill" : ",drain"); }), "");
  EXPECT_EQ(accepted(2, [](int row) { return minute_stamp(row / 6) + (row % 2 == 0 ? ",fill" : ",drain"); }), "");
  EXPECT_EQ(accepted(1, [](int row) { return concat(minute_stamp(row), ',', row * row % 3); }), "");
  EXPECT_EQ(
      accepted(1, [](int row) { return row < 180 ? minute_stamp(row) + ",CEST" : minute_stamp(row - 60) + ",CET"; }),
      "");
  EXPECT_EQ(accepted(6, [](int row) { return concat(row % 200, ",batch", row / 200); }), "");
}

TEST_F(LoggerTables, ADatabasesExportIsReadOncePivoted) {
  const Table table = parse(
      "#group,false,true,false,false,false\n#datatype,string,dateTime:RFC3339,dateTime:RFC3339,double,long\n"
      "#default,_result,,,,\n,result,_start,_time,a,b\n"
      ",_result,2026-05-01T00:00:00Z,2026-05-01T00:01:00Z,1.5,2\n"
      ",_result,2026-05-01T00:00:00Z,2026-05-01T00:02:00Z,3.5,1\n");
  EXPECT_THAT(table.layout.channel_names, ElementsAre("a", "b"));
  EXPECT_EQ(table.layout.timestamp(table.text[1]), "2026-05-01T00:02:00Z");
}

TEST_F(LoggerTables, ATitleAsWideAsTheHeaderIsStillATitle) {
  const Table table =
      parse("TOA5,Mast,CR1000,4711\nTIMESTAMP,wind,gust,heat\nTS,m/s,m/s,C\n10:00,1,2,3\n10:01,4,6,5\n");
  EXPECT_THAT(table.layout.channel_names, ElementsAre("wind", "gust", "heat"));
}

TEST_F(LoggerTables, CellsWithUnitsAreRefusedAsSuch) {
  for (const std::string cell : {"12.5 °C", "12,5 °C", "-3°C", "45%", "$1.20", "7.5 m3/h", "1.2 GiB", "3 m/s"}) {
    for (const std::string delimiter : {",", ", ", ";", "\t"}) {
      if (delimiter.starts_with(',') && cell.find(',') != std::string::npos) continue;
      for (const std::string& first : {cell, minute_stamp(0), std::string("4")}) {
        const auto line = [&](int /*row*/) { return concat(first, delimiter, cell, delimiter, cell); };
        EXPECT_THAT(refusal(table_of(concat('a', delimiter, 'b', delimiter, 'c'), 5, line)),
                    AllOf(HasSubstr("unit"), HasSubstr("line 2"), HasSubstr(cell)));
      }
    }
  }
  EXPECT_THAT(refusal("a,b\n1,2\n3,4\n5,6 kg\n"), AllOf(HasSubstr("unit"), HasSubstr("line 4")));
  EXPECT_THAT(parse("10m,20m\n1.5,2\n3,1\n").layout.channel_names, ElementsAre("10m", "20m"));
}

TEST_F(LoggerTables, ARecordNumberIsNoChannelThoughItStartsAgain) {
  for (const auto& [name, step, period] :
       {std::tuple{"RECORD", 1, 60}, {"RecNo", 1, 8}, {"Zähler", 1, 256}, {"seq", 5, 60}, {"uptime", 10, 100}}) {
    const auto line = [step = step, period = period](int row) {
      return concat(minute_stamp(row), ',', (row + 40 + row / 90) % period * step, ',', reading_at(row, 0));
    };
    EXPECT_THAT(parse(table_of(concat("time,", name, ",a"), 300, line)).layout.channel_names, ElementsAre("a")) << name;
  }
  const auto first = [](int row) { return concat(row % 60, ',', reading_at(row, 0)); };
  EXPECT_THAT(refusal(table_of("", 300, first)), HasSubstr("--no-time"));
  const auto rain = [](int row) { return concat(reading_at(row, 0), ',', row % 60 / 7); };
  EXPECT_THAT(parse(table_of("a,rain", 300, rain)).layout.channel_names, ElementsAre("a", "rain"));
}

TEST_F(LoggerTables, AQuotedHashBeginsNoComment) {
  const Table table = parse("\"# of pump\",a\n\"# 1\",1\n# a remark\n\"#\",2\n \"# 3\",\n\"# 4\",4\n");
  EXPECT_EQ(table.layout.name(0), "# of pump");
  EXPECT_THAT(table.values, SameAs(Matrix<double>{{1}, {2}, {std::nan("")}, {4}}));
  EXPECT_EQ(parse("a,b\n1,2\n\"# checked, twice\",\n3,4\n").values.rows(), 2);
  EXPECT_THAT(notes("unit,a\nmain,1\n# 2 pump,2\nmain,3\n"), HasSubstr("line 3 and any like it are skipped"));
}

TEST_F(LoggerTables, TextKeepsItsSpacesAndItsLineEnds) {
  const Table table = parse("time, a, note\r\n 10:00 , 1 , two  words \r\n10:01, 2, \"x, y\r\n\r\nz\" \r\n");
  EXPECT_THAT(table.text, ElementsAre(ElementsAre(" 10:00 ", " two  words "), ElementsAre("10:01", "x, y\r\n\r\nz")));
  EXPECT_EQ(table.layout.timestamp(table.text[0]), "10:00");
  EXPECT_THAT(parse("a note\n1 \"x\t y\"\t\n2\t\"\"\n").text, ElementsAre(ElementsAre("x\t y"), ElementsAre("")));

  // Its rows are an odd number of bytes, so some CRLF lies across each offset of the reader's buffer.
  const Table longer = parse(table_of("a,note\r", 140'000, [](int /*row*/) { return "1,\"x\r\nyz\"\r"; }));
  EXPECT_EQ(std::count(longer.text.begin(), longer.text.end(), TextCells{"x\r\nyz"}), 140'000);
}

}  // namespace
}  // namespace reprocs::cli::testing
