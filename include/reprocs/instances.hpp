#pragma once

// Opt-in: include this in place of <reprocs/reprocs.hpp>, and the numerical code is not compiled in that file.
// Exactly one file of the program then holds `REPROCS_INSTANTIATE(double);`, and the same for float if that is used.
// (The functions listed here are defined outside their classes, since `extern template` has no effect on inline ones.)
#include <reprocs/reprocs.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define REPROCS_DETAIL_INSTANCES(prefix, Scalar)                                                                       \
  namespace reprocs {                                                                                                  \
  prefix template std::optional<Change> ProjectedEnergy<Scalar>::inspect(const Model<Scalar>&, const Window<Scalar>&); \
  prefix template std::optional<Change> ResidualScale<Scalar>::inspect(const Model<Scalar>&, const Window<Scalar>&);   \
  prefix template Model<Scalar> ColdStart<Scalar>::learn(const History<Scalar>&, int) const;                           \
  prefix template Model<Scalar> TrainingStart<Scalar>::learn(const History<Scalar>&, int) const;                       \
  prefix template void FrameSplitter<Scalar>::prepare(const Model<Scalar>&, bool);                                     \
  prefix template bool FrameSplitter<Scalar>::start(const Model<Scalar>&, const Frame<Scalar>&, Step<Scalar>&);        \
  prefix template bool FrameSplitter<Scalar>::start_from_support(const Model<Scalar>&, const Frame<Scalar>&,           \
                                                                 Step<Scalar>&);                                       \
  prefix template bool FrameSplitter<Scalar>::refit(const Model<Scalar>&, Step<Scalar>&);                              \
  prefix template void FrameSplitter<Scalar>::finish(const Model<Scalar>&, const Frame<Scalar>&, Step<Scalar>&);       \
  prefix template void FrameSplitter<Scalar>::anticipate(const Model<Scalar>&, const MatrixView<Scalar>&);             \
  prefix template void L1Recovery<Scalar>::prepare(const Model<Scalar>&);                                              \
  prefix template void L1Recovery<Scalar>::recover(const Model<Scalar>&, const Frame<Scalar>&, Step<Scalar>&);         \
  prefix template void L1Recovery<Scalar>::remember(const Model<Scalar>&, const Step<Scalar>&);                        \
  prefix template void L1Recovery<Scalar>::anticipate(const Model<Scalar>&, const MatrixView<Scalar>&);                \
  prefix template void SelfScaledRecovery<Scalar>::prepare(const Model<Scalar>&);                                      \
  prefix template void SelfScaledRecovery<Scalar>::recover(const Model<Scalar>&, const Frame<Scalar>&, Step<Scalar>&); \
  prefix template void SelfScaledRecovery<Scalar>::remember(const Model<Scalar>&, const Step<Scalar>&);                \
  prefix template void SelfScaledRecovery<Scalar>::anticipate(const Model<Scalar>&, const MatrixView<Scalar>&);        \
  prefix template void SelfScaledRecovery<Scalar>::train(const Model<Scalar>&, const History<Scalar>&);                \
  prefix template void SelfScaledRecovery<Scalar>::follow(const Model<Scalar>&, const Step<Scalar>&);                  \
  prefix template Progress ClusterPca<Scalar>::advance(Model<Scalar>&, const Window<Scalar>&);                         \
  prefix template Progress ProjectionPca<Scalar>::advance(Model<Scalar>&, const Window<Scalar>&);                      \
  prefix template Progress RankSvd<Scalar>::advance(Model<Scalar>&, const Window<Scalar>&);                            \
  prefix template void Refit<Scalar>::begin(Model<Scalar>&, const Window<Scalar>&, const Change&);                     \
  prefix template Progress Refit<Scalar>::advance(Model<Scalar>&, const Window<Scalar>&);                              \
  prefix template bool Refit<Scalar>::rest(Model<Scalar>&, const Window<Scalar>&, News&);                              \
  prefix template Matrix<double> orthonormalize(Matrix<Scalar>&, int);                                                 \
  prefix template AltProjResult<Scalar> detail::run_alt_proj(const MatrixView<Scalar>&, const AltProjOptions&);        \
  prefix template void detail::measure_model(Model<Scalar>&, const Window<Scalar>&);                                   \
  prefix template Model<Scalar> detail::joined_model(const Model<Scalar>&, const Model<Scalar>&);                      \
  prefix template Model<Scalar> model_from_basis<Scalar>(const MatrixView<Scalar>&);                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define REPROCS_INSTANTIATE(Scalar) REPROCS_DETAIL_INSTANCES(, Scalar) static_assert(true)

REPROCS_DETAIL_INSTANCES(extern, float)
REPROCS_DETAIL_INSTANCES(extern, double)

#ifdef REPROCS_COMPILED
namespace reprocs::detail {

/// Files that disagree on Eigen's alignment would corrupt its heap. With this they fail to link.
template <int Bytes>
int same_vector_flags_as_reprocs_compiled();
inline const int compiled_alignment = same_vector_flags_as_reprocs_compiled<EIGEN_MAX_ALIGN_BYTES>();

}  // namespace reprocs::detail
#endif
