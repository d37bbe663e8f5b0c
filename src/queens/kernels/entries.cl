// OpenCL's kernels. Each is a program of its own, since a pointer's address space is part of its type.

__kernel void run(Job job, __global Word* a, __global Word* b, __global Word* c, __global Word* d,
                  __local Quad* shared) {
  const Seat seat = {get_group_id(0), get_local_id(0), get_local_size(0), 0};
#if defined(EXPAND_TASKS)
  expand_tasks(job, seat, (__global Row*)a, (__global Quad*)b, (__global Quad*)c, d);
#elif defined(COUNT_TASKS)
  count_tasks(job, seat, (__global Row*)a, (__global Quad*)b, d, shared);
#elif defined(SEARCH_BOARDS)
  search_boards(job, seat, a, b, c, (__local Word*)shared);
#else
  search_phase(job, seat, a, b, c, d);
#endif
}
