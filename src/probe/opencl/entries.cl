// OpenCL's kernels, around the functions of kernels.hpp. `out` is a copy's target, or else the results.

#define THREAD ((Word)get_global_id(0))
#define QUADS(words) ((__global Quad*)(words))
#define ENTRY(name) __kernel void name(Job job, __global Word* array, __global Word* out)
#define PRIVATE_ENTRY(words)                                    \
  ENTRY(run_churn_private_##words) {                            \
    Word set[words];                                            \
    deliver(job, THREAD, churn_private(job, THREAD, set), out); \
  }

ENTRY(run_idle) { deliver(job, THREAD, 0, out); }
ENTRY(run_write) { write_stream(job, THREAD, QUADS(array)); }
ENTRY(run_read) { deliver(job, THREAD, read_stream(job, THREAD, QUADS(array)), out); }
ENTRY(run_copy) { copy_stream(job, THREAD, QUADS(array), QUADS(out)); }
ENTRY(run_compute) { deliver(job, THREAD, compute_stream(job, THREAD, QUADS(array)), out); }
ENTRY(run_chase) { deliver(job, THREAD, chase(job, THREAD, array), out); }
ENTRY(run_chase_ahead) { deliver(job, THREAD, chase_ahead(job, THREAD, array), out); }
ENTRY(run_churn_global) { deliver(job, THREAD, churn_global(job, THREAD, array), out); }
PRIVATE_ENTRY(16)
PRIVATE_ENTRY(64)
PRIVATE_ENTRY(256)
PRIVATE_ENTRY(1024)
PRIVATE_ENTRY(4096)

__kernel void run_churn_shared(Job job, __local Word* sets, __global Word* out) {
  deliver(job, THREAD, churn_shared(job, THREAD, sets), out);
}

#ifdef HAS_TEXTURES
Word chase_texture(Job job, Word thread, __read_only image1d_buffer_t texture) {
  HEADRACE_CHASE(job, thread, read_imageui(texture, (int)place).x);
}

__kernel void run_chase_texture(Job job, __read_only image1d_buffer_t texture, __global Word* out) {
  deliver(job, THREAD, chase_texture(job, THREAD, texture), out);
}
#endif
