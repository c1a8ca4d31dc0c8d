#pragma once

// Opt-in: include this in place of <reprocs/reprocs.hpp>, and the numerical code is not compiled in that file.
// Exactly one file of the program then holds `REPROCS_INSTANTIATE(double);`, and the same for float if that is used.
#include <reprocs/reprocs.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define REPROCS_DETAIL_INSTANCES(prefix, Scalar)                                                                \
  prefix template struct reprocs::detail::Products<Scalar>;                                                     \
  prefix template reprocs::Matrix<double> reprocs::orthonormalize(reprocs::Matrix<Scalar>&, int);               \
  prefix template void reprocs::detail::measure_model(reprocs::Model<Scalar>&, const reprocs::Window<Scalar>&); \
  prefix template class reprocs::FrameSplitter<Scalar>;                                                         \
  prefix template class reprocs::L1Recovery<Scalar>;                                                            \
  prefix template class reprocs::ProjectedEnergy<Scalar>;                                                       \
  prefix template class reprocs::RankSvd<Scalar>;                                                               \
  prefix template class reprocs::ProjectionPca<Scalar>;                                                         \
  prefix template class reprocs::ClusterPca<Scalar>;                                                            \
  prefix template class reprocs::TrainingStart<Scalar>;                                                         \
  prefix template class reprocs::detail::AlternatingProjections<Scalar>;                                        \
  prefix template reprocs::Model<Scalar> reprocs::detail::joined_model(const reprocs::Model<Scalar>&,           \
                                                                       const reprocs::Model<Scalar>&);          \
  prefix template class reprocs::SelfScaledRecovery<Scalar>;                                                    \
  prefix template class reprocs::ResidualScale<Scalar>;                                                         \
  prefix template class reprocs::Refit<Scalar>;                                                                 \
  prefix template class reprocs::ColdStart<Scalar>
// NOLINTEND(bugprone-macro-parentheses)

#define REPROCS_INSTANTIATE(Scalar) REPROCS_DETAIL_INSTANCES(, Scalar)

REPROCS_DETAIL_INSTANCES(extern, float);
REPROCS_DETAIL_INSTANCES(extern, double);
