#pragma once

namespace reprocs::cli {

/// Page faults would take a tenth of a short run. This keeps freed memory for reuse, and asks for huge pages under the
/// first part of the heap, where the system has them. Memory that is never used still costs nothing.
void prepare_heap();

}  // namespace reprocs::cli
