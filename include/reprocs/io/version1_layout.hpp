#pragma once

#include <string_view>

namespace reprocs::detail::version1 {

/// Version 1 wrote each type's fields one after another, with no names. This table is frozen: it says what they were.
///
/// A line is a type, then its fields as name:type. A digit is a number of that many bytes, Md a matrix of such
/// numbers, and MS one of the tracker's scalar. *T is a list, and ?T an optional value. A lower-case type is a kind().
inline constexpr std::string_view layouts = R"(
Position= options:TrackerOptions phase:1 frozen:1 next_frame:8
TrackerOptions= window:?8 history:8 start_updating:1 first_frame:8
Model= basis:MS variances:M8 mean:MS scale:MS unlearned:*8 noise:8 residual_peak:8 weakest_variance:8 smallest_outlier:8 rank_capped:1
Window= residuals:MS coefficients:MS records:*FrameRecord size:8 history:History
FrameRecord= frame:8 noise:8 inliers:8 observed:8
History= values:MS entries:M1 frames:*8 next:8 size:8

l1= options:L1Options splitter:Splitter rules:ThresholdRules stuck:StuckChannels
L1Options= threshold:?8 noise_bound:?8 rule:1 intensity:8
Splitter= guess:SupportGuess
SupportGuess= carried:*8 persistence:8
ThresholdRules= recent_noise:8 seen_outlier:8
StuckChannels= evidence:M1 stuck:*8
self-scaled= options:SelfScaledOptions splitter:Splitter
SelfScaledOptions= sigmas:8

known-times= changes:*8
projected-energy= options:ProjectedEnergyOptions
ProjectedEnergyOptions= threshold:?8 accuracy:8
residual-scale= inflation:RiseTest energy:RiseTest probe:Probe
RiseTest= mean:8 variance:8 samples:8 sum:8 began:8
Probe= sum:MS

rank-svd= options:RankSvdOptions steps:StepCount skipped:1
RankSvdOptions= rank:?8 steps:?8 tolerance:8 max_rank:?8
StepCount= taken:8 last_movement:8 earlier_movement:8
projection-pca= options:ProjectionPcaOptions steps:StepCount old_rank:8 new_directions:*8
ProjectionPcaOptions= steps:?8 directions:?8 max_rank:?8
cluster-pca= options:ClusterPcaOptions clusters:*8 next:8 estimated:MS variances:M8 residual_variance:8
ClusterPcaOptions= condition:?8
projection-pca+cluster-pca= first:projection-pca second:cluster-pca first_done:1 began:8
projection-pca+rank-svd= first:projection-pca second:rank-svd first_done:1 began:8
refit= options:RefitOptions began:8 refitted:1 exact:1 rested:8 retries:4 stale:*8 watch:ChannelWatch regression:Regression ranks:RankKeeper
RefitOptions= memory:?8 max_rank:8 patience:8
ChannelWatch= lasting:M4
Regression= weight:8 frames:8 cross:MS gram:M8 energies:MS counts:MS correction:MS
RankKeeper= moments:M8 since:8 loud_frames:8 probe:Probe

given=
cold= options:ColdStartOptions
ColdStartOptions= frames:8 max_rank:8
training= options:TrainingOptions
TrainingOptions= rank:?8 frames:?8 method:1 max_rank:?8

GapFiller= channels:8 groups:*StreamingGroup
StreamingGroup= cross_section:CrossSection moments:RunningMoments carry_over:CarryOver traces:*Trace followed:*Trace snapshots:**Trace previous:M8 row:8
CrossSection= range:Range gaussian:Gaussian error:M8 error_weight:M8 last_misfit:M8 persistence:Slope tracker_share:Slope misfit_persistence:Slope
Range= first:8 size:8
Gaussian= mean:M8 spread:M8 inverse_spread:M8 diagonal:M8 precision:M8 ridge:8
Slope= products:8 squares:8
RunningMoments= moments:Moments batch:Batch counts:M8 memory:8 clip:8 longest_batch:8 rows:8 filled:8
Moments= weight:8 mean:M8 covariance:M8
Batch= values:M8 seen:M8 weights:M8
CarryOver= sighted:AgeRegressions blind:AgeRegressions
AgeRegressions= cells:*AgeCell
AgeCell= gram:M8 weights:M8 samples:8 misses:8
Trace= values:M8 residuals:M8 samples:8 row:8 run:8
OfflineGapFiller= channels:8 rows:*Evidence released:8
Evidence= values:M8 fit:M8 entries:M1 optimism:8
AnomalyScorer= channels:8 memory:8 groups:*ScoredGroup usual:8 weight:8 breadth:8
ScoredGroup= range:Range moments:RunningMoments cautious:Gaussian sharp:Gaussian bars:M8 peaks:M8 memory:8 usual:8 rows:8 odd_rows:8
EventDetector= watches:*FaultWatch caution:8 held:*Event least_sigmas:8 row:8 hold:1
FaultWatch= variance:8 recent:8 samples:8 stillness:8 last_inlier:8 move:8 pending_move:8 run_scale:8 bad_rows:8 calm_rows:8 since:8 calm_since:8 faulty:1
Event= type:1 row:8 began:8 count:8 channels:*Reading
Reading= channel:8 value:8 expected:8 sigmas:8
Summarizer= totals:*ChannelTotals outliers:8 faults:8 new_normals:8 change_count:8 changes:*8 worst_rows:*ScoredRow incident:ScoredRow last_high:8 rows:8 gaps:8 rank:8
ChannelTotals= inliers:8 mean:8 variation:8 misfit:8 peak_sigmas:8 alerts:8 faulty_since:8
ScoredRow= row:8 score:8

reprocs track= method:*1 float32:1 parameters:**1 layout:Layout monitors:Monitors warm_up:*8
Layout= decimal:1 decimal_known:1 header:**1 channel_of:*8 time_columns:*8 channel_names:**1
Monitors= filler:?GapFiller scorer:?AnomalyScorer detector:?EventDetector unseen:*8

background subtractor= options:VideoOptions frames:8 ignored:IgnoredArea stream:?VideoStream
VideoOptions= sensitivity:8 hold:8 rank:8 max_cells:8 stabilize:1 drop_shadows:1 white:?8
IgnoredArea= watched:M1
VideoStream= format:FrameFormat tracker:VideoTracker stabilizer:Stabilizer plate:Plate shift_x:4 shift_y:4 displaced_for:8
FrameFormat= width:4 height:4 type:4 cell_size:4 white:8
VideoTracker= options:TrackerOptions phase:1 frozen:1 next_frame:8 model:Scene window:Window recovery:SceneRecovery detector:SceneDetector update:SceneUpdate start:given
Scene= basis:M4 variances:M8 mean:M4 scale:M4 unlearned:*8 noise:8 residual_peak:8 weakest_variance:8 smallest_outlier:8 rank_capped:1 grid:Grid covariance:M4 slopes:M4 blinking:M4 held:M4 learned:8 background:M4 luma:M4 trust:M4 verdicts:M1
Grid= width:4 height:4
SceneRecovery= sensitivity:4 drop_shadows:1
SceneDetector= blank_for:8 strange_for:8 declared:?8
SceneUpdate= hold:4 rate:?4
Stabilizer= landmarks:*Landmark brightness:4
Landmark= x:4 y:4 detail:4 weight:4
Plate= bytes:*1
)";

}  // namespace reprocs::detail::version1
