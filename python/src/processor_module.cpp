// Built for any processor, to say which of the other modules this one can run.
#include <nanobind/nanobind.h>

NB_MODULE(_processor, module) {
#if defined(__x86_64__) && defined(__GNUC__)
  module.attr("has_avx2") = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  module.attr("has_avx2") = false;
#endif
}
