// Work that another library has queued on a stream of its own.
#pragma once

namespace headrace::python {

// Waits for that cudaStream_t, and returns the number of the GPU that holds `memory`.
int finish_foreign_stream(void* stream, const void* memory);

}  // namespace headrace::python
