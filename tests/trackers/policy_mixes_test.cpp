#include <variant>

#include "tests/support/tracking.hpp"

namespace reprocs::test {
namespace {

// Each kind of policy is a variant, so that one tracker type serves for every pairing.

struct AnyDetector {
  using Scalar = double;
  std::variant<ProjectedEnergy<double>, ResidualScale<double>, KnownTimes<double>> policy;

  std::optional<Change> inspect(const Model<double>& model, const StepWindow<double>& window) {
    return std::visit([&](auto& each) { return each.inspect(model, window); }, policy);
  }
  [[nodiscard]] bool changes_at(FrameIndex frame) const { return policy.index() == 2 && frame == change_frame; }
};

using Svd = RankSvd<double>;
using Projection = ProjectionPca<double>;
using Cluster = ClusterPca<double>;

struct AnyUpdate {
  using Scalar = double;
  using Variant = std::variant<Svd, Projection, Refit<double>, Then<Svd, Cluster>, Then<Projection, Cluster>,
                               Then<Projection, Svd>, Then<Svd, Refit<double>>, Then<Refit<double>, Cluster>>;
  Variant policy;

  void begin(Model<double>& model, const StepWindow<double>& window, const Change& change) {
    std::visit([&](auto& each) { each.begin(model, window, change); }, policy);
  }
  Progress advance(Model<double>& model, const StepWindow<double>& window) {
    return std::visit([&](auto& each) { return each.advance(model, window); }, policy);
  }
  bool rest(Model<double>& model, const StepWindow<double>& window, News& news) {
    return std::visit([&](auto& each) { return each.rest(model, window, news); }, policy);
  }
};

template <class Recovery, class Start, class Update>
void expect_right_unless_refused(const sim::Stream& stream, const AnyDetector& detector, const Update& update) {
  if constexpr (UpdateSuitsStart<Update, Start>) {
    SCOPED_TRACE(detail::text(Start::kind(), ", ", Update::kind(), ", detector ", detector.policy.index()));
    const TrackerOptions options{.window = MeanKeepingUpdate<Update> ? 100 : 50, .history = 200};
    using Mix = Tracker<Recovery, AnyDetector, AnyUpdate, Start>;
    Mix tracker = std::is_same_v<Start, GivenModel<double>>
                      ? Mix(model_from_basis<double>(stream.bases[0]), options, {}, detector, {update})
                      : Mix(stream.channels(), Start{}, options, {}, detector, {update});
    const Outcome outcome = run(tracker, stream.observed);
    EXPECT_EQ(outcome.changes.size(), 1U);
    EXPECT_LT(outcome.error(stream.low_rank, 2200), 1e-5);
  }
}

template <class Recovery, class... Updates>
void expect_every_pairing(std::type_identity<std::variant<Updates...>> /*updates*/) {
  for (const std::uint64_t seed : {1U, 2U}) {
    const sim::Stream stream = changing_stream(seed);
    for (const AnyDetector& detector :
         {AnyDetector{ProjectedEnergy<double>{}}, {ResidualScale<double>{}}, {KnownTimes<double>{}}}) {
      (expect_right_unless_refused<Recovery, TrainingStart<double>>(stream, detector, Updates{}), ...);
      (expect_right_unless_refused<Recovery, ColdStart<double>>(stream, detector, Updates{}), ...);
      (expect_right_unless_refused<Recovery, GivenModel<double>>(stream, detector, Updates{}), ...);
    }
  }
}

TEST(PolicyMixes, WithL1Recovery) {
  expect_every_pairing<L1Recovery<double>>(std::type_identity<AnyUpdate::Variant>{});
}

TEST(PolicyMixes, WithSelfScaledRecovery) {
  expect_every_pairing<SelfScaledRecovery<double>>(std::type_identity<AnyUpdate::Variant>{});
}

static_assert(!UpdateSuitsStart<Svd, ColdStart<double>> &&
              !UpdateSuitsStart<Then<Projection, Cluster>, ColdStart<double>>);
static_assert(UpdateSuitsStart<Svd, TrainingStart<double>> &&
              UpdateSuitsStart<Then<Svd, Refit<double>>, ColdStart<double>>);
static_assert(TidyingUpdate<Cluster> && !TidyingUpdate<Then<Svd, Cluster>>);

TEST(PolicyMixes, AMeanAndAScaleEachCountWithoutTheOther) {
  const sim::Stream stream = changing_stream(3);
  const Vector<double> given = Random(3).uniform_matrix<double>(80, 1, 1, 50);
  for (const bool mean : {true, false}) {
    Model<double> model = model_from_basis<double>(stream.bases[0]);
    (mean ? model.mean : model.scale) = given;
    const auto in_units = [&](const Matrix<double>& frames) {
      return mean ? Matrix<double>(frames.colwise() + given) : Matrix<double>(given.asDiagonal() * frames);
    };
    Tracker<L1Recovery<double>, ProjectedEnergy<double>, Svd> tracker(model);
    EXPECT_LT(run<Smoother>(tracker, in_units(stream.observed)).error(in_units(stream.low_rank), 0), 1e-4) << mean;
    EXPECT_EQ(tracker.rank(), 4) << mean;
  }
}

struct CountedModel : Model<double> {
  int updates = 0;
};

struct CountedRecovery : L1Recovery<double> {
  using ModelType = CountedModel;
};

struct CountUpdates {
  using Scalar = double;
  using ModelType = CountedModel;
  static void begin(CountedModel& model, const Window<double>& /*window*/, const Change& /*change*/) {
    ++model.updates;
  }
  static Progress advance(CountedModel& /*model*/, const Window<double>& /*window*/) { return Progress::done; }
  static bool rest(CountedModel& /*model*/, const Window<double>& /*window*/, News& /*news*/) { return false; }
};

TEST(PolicyMixes, ThenPassesOnADerivedModel) {
  const sim::Stream stream = changing_stream(4);
  Tracker<CountedRecovery, ProjectedEnergy<double>, Then<Svd, CountUpdates>> tracker(
      CountedModel{model_from_basis<double>(stream.bases[0])});
  EXPECT_LT(run(tracker, stream.observed).error(stream.low_rank, 2200), 1e-5);
  EXPECT_EQ(tracker.model().updates, 1);
}

TEST(PolicyMixes, KnownTimesStartAWindowAtEachChange) {
  const sim::Stream stream = changing_stream(2, 800);
  Tracker<L1Recovery<double>, KnownTimes<double>, RankSvd<double>> tracker(
      model_from_basis<double>(stream.bases[0]), {.window = 100}, {}, KnownTimes<double>({change_frame}));
  for (Index t = 0; t < change_frame + 99; ++t)
    ASSERT_EQ(tracker.push(stream.observed.col(t)).change_detected, t == change_frame);
  EXPECT_LT(sim::subspace_error(tracker.basis(), stream.bases[0]), 1e-14);
  tracker.push(stream.observed.col(change_frame + 99));
  EXPECT_LT(sim::subspace_error(tracker.basis(), stream.bases[1]), 0.1);
}

TEST(PolicyMixes, SizesThatCannotWorkAreRefusedBeforeTheFirstModel) {
  const sim::Stream stream = steady_stream(3, 80, 12, 200);
  Norst<double> narrow(80, {.window = 10});
  EXPECT_THAT([&] { run(narrow, stream.observed); }, throws_saying<InvalidOption>("window is 10"));
  EXPECT_FALSE(narrow.ready());

  using Mix = Tracker<L1Recovery<double>, ProjectedEnergy<double>, Refit<double>>;
  Model<double> model = model_from_basis<double>(stream.bases[0]);
  EXPECT_THAT([&] { const Mix mix(model); }, throws_saying<InvalidOption>("history is 0"));
  model.scale.setOnes(79);
  EXPECT_THAT([&] { const Mix mix(model, {.history = 400}); }, throws_saying<InvalidInput>("the model's scale"));
}

struct FailingDetector {
  using Scalar = double;
  static std::optional<Change> inspect(const Model<double>& /*model*/, const Window<double>& /*window*/) {
    throw std::runtime_error("failed");
  }
};

TEST(PolicyMixes, APolicyThatThrowsCostsOneWindow) {
  const sim::Stream stream = steady_stream(4, 80, 4, 25);
  Tracker<L1Recovery<double>, FailingDetector, RankSvd<double>> tracker(model_from_basis<double>(stream.bases[0]),
                                                                        {.window = 20});
  for (Index t = 0; t < 19; ++t) tracker.push(stream.observed.col(t));
  EXPECT_THROW(tracker.push(stream.observed.col(19)), std::runtime_error);
  EXPECT_LT(sim::relative_error(tracker.push(stream.observed.col(20)).low_rank, stream.low_rank.col(20)), 1e-10);
  EXPECT_EQ(tracker.window().size(), 1);
}

TEST(PolicyMixes, TheSmootherFollowsAModelThatGainsAScale) {
  const sim::Stream stream = changing_stream(5, 1200);
  Tracker<SelfScaledRecovery<double>, ResidualScale<double>, Refit<double>, TrainingStart<double>> tracker(
      80, TrainingStart<double>{}, {.window = 25, .history = 200});
  EXPECT_LT(run<Smoother>(tracker, stream.observed).error(stream.low_rank, change_frame), 1e-6);
}

struct NotAPolicy {
  using Scalar = double;
};
static_assert(!RecoveryPolicy<NotAPolicy> && !DetectorPolicy<NotAPolicy> && !UpdatePolicy<NotAPolicy> &&
              !StartPolicy<NotAPolicy>);

}  // namespace
}  // namespace reprocs::test
