#include <type_traits>

#include <gtest/gtest.h>

#include "tables.hpp"
#include "tests/support/samples.hpp"

namespace reprocs::tables {
namespace {

template <class AddOn>
class EveryAddOn : public testing::Test {
 protected:
  static void push(AddOn& add_on, const VectorView<double>& frame, const Step<double>& step) {
    if constexpr (std::is_same_v<AddOn, OfflineGapFiller<double>>) {
      add_on.push(frame, step, [](const Vector<double>&) {});
      if (step.frame == 150) add_on.finish([](const Vector<double>&) {});
    } else if constexpr (std::is_same_v<AddOn, Summarizer<double>>) {
      add_on.push(frame, step, detail::real(step.frame % 37));
    } else {
      add_on.push(frame, step);
    }
  }

  static Tracked eventful() {
    Random random(1);
    const Table truth = low_rank(random, 6, 300, 0);
    Table table = with_outages(random, truth + 0.2 * wandering(random, 6, 300, 0.8), 0.1, 10);
    table.row(2).segment(100, 60).array() += 9;
    return with_oracle(table, truth, 1);
  }
};

using AddOns = testing::Types<GapFiller<double>, OfflineGapFiller<double>, AnomalyScorer<double>, EventDetector<double>,
                              Summarizer<double>>;
TYPED_TEST_SUITE(EveryAddOn, AddOns, );

TYPED_TEST(EveryAddOn, ResumesBitForBit) {
  const Tracked input = this->eventful();
  TypeParam unbroken(6);
  TypeParam resumed(6);
  input.each([&](const auto& frame, const auto& step) {
    if (step.frame % 17 == 0) {
      std::istringstream stream(bytes_of(resumed));
      resumed = load<TypeParam>(stream);
    }
    this->push(unbroken, frame, step);
    this->push(resumed, frame, step);
  });
  EXPECT_TRUE(bytes_of(resumed) == bytes_of(unbroken));
}

TYPED_TEST(EveryAddOn, ItsStoredSampleOpensWhole) {
  const Tracked input = this->eventful();
  const auto push_rows = [&](TypeParam& add_on, Index first, Index end) {
    input.each([&](const auto& frame, const auto& step) { this->push(add_on, frame, step); }, first, end);
  };
  const auto make = [&] {
    TypeParam add_on(6);
    push_rows(add_on, 0, 120);
    return bytes_of(add_on);
  };
  const std::string name = TypeParam::kind().substr(0, TypeParam::kind().find('<'));
  const std::vector<std::string> samples = test::stored_samples(name, make);
  for (const std::string& bytes : samples) {
    std::istringstream stream(bytes);
    auto add_on = load<TypeParam>(stream);
    EXPECT_EQ(bytes_of(add_on).size(), samples.back().size());
    EXPECT_NO_THROW(push_rows(add_on, 120, 300));
  }
  std::istringstream newest(samples.back());
  EXPECT_TRUE(bytes_of(load<TypeParam>(newest)) == samples.back());
}

TYPED_TEST(EveryAddOn, RefusesMisuseBeforeAnythingChanges) {
  EXPECT_THROW(TypeParam(0), InvalidOption);
  TypeParam add_on(6);
  const Tracked input = this->eventful();
  input.each([&](const auto& frame, const auto& step) { this->push(add_on, frame, step); }, 0, 50);
  const std::string before = bytes_of(add_on);
  Step<double> step = input.steps[50];
  EXPECT_THROW(this->push(add_on, Vector<double>::Zero(5), step), InvalidInput);
  EXPECT_THROW(this->push(add_on, Vector<double>::Constant(6, HUGE_VAL), step), InvalidInput);
  EXPECT_THROW(this->push(add_on, Vector<double>::Zero(6), Step<double>{}), InvalidInput);
  step.support = {6};
  EXPECT_THROW(this->push(add_on, Vector<double>::Zero(6), step), InvalidInput);
  EXPECT_TRUE(bytes_of(add_on) == before);
}

TEST(MonitorOptions, AreChecked) {
  EXPECT_THROW(AnomalyScorer<double>(3, {.memory = 5}), InvalidOption);
  EXPECT_THROW(EventDetector<double>(3, {.sensitivity = 0}), InvalidOption);
  EXPECT_THROW(Summarizer<double>(3).count({{EventType::outlier, 0, 0, 1, {{3, 0, 0, 0}}}}), InvalidInput);
}

TEST(MonitorMemory, IsLinearInChannels) {
  const auto per_channel = [](Index channels) {
    return detail::real(detail::count(bytes_of(AnomalyScorer<double>(channels)))) / detail::real(channels);
  };
  EXPECT_NEAR(per_channel(1536) / per_channel(768), 1, 0.01);
}

}  // namespace
}  // namespace reprocs::tables
