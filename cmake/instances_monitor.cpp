#include <reprocs/monitor/offline_monitor.hpp>

template class reprocs::Monitor<float>;
template class reprocs::Monitor<double>;
template class reprocs::OfflineMonitor<reprocs::Monitor<float>>;
template class reprocs::OfflineMonitor<reprocs::Monitor<double>>;

template <int Bytes>
int reprocs::detail::same_vector_flags_as_reprocs_compiled() {
  return Bytes;
}
template int reprocs::detail::same_vector_flags_as_reprocs_compiled<EIGEN_MAX_ALIGN_BYTES>();
