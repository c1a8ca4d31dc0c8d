#include "heap.hpp"

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <sys/mman.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace reprocs::cli {

void prepare_heap() {
#ifdef __GLIBC__
  constexpr int largest_from_heap = 32 << 20;  // The most that glibc allows.
  constexpr int reserve = 128 << 20;
  constexpr std::uintptr_t huge_page = 2 << 20;
  mallopt(M_MMAP_THRESHOLD, largest_from_heap);
  mallopt(M_TOP_PAD, reserve);
  // This block is never used. It makes the heap grow by the reserve, and takes it up to the edge of a huge page.
  char* const start = static_cast<char*>(sbrk(0));
  static const void* volatile const padding =
      std::malloc(2 * huge_page - reinterpret_cast<std::uintptr_t>(start) % huge_page);
  if (padding != nullptr) madvise(start, static_cast<std::size_t>(static_cast<char*>(sbrk(0)) - start), MADV_HUGEPAGE);
#endif
}

}  // namespace reprocs::cli
