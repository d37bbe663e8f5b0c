#include "runtime/opencl/queue.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/format.hpp"
#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/opencl/platforms.hpp"
#include "runtime/staging.hpp"

namespace headrace::opencl {
namespace {

DeviceInfo require_device(int ordinal) {
  const Found& found = find_devices();
  if (ordinal >= 0 && ordinal < std::ssize(found.devices)) return describe_device(ordinal);
  throw DeviceError(fmt::format(
      "no device opencl:{}: {}", ordinal,
      found.devices.empty() ? fmt::format("{}", fmt::join(found.advice, "; "))
                            : fmt::format("the last one here is opencl:{}", found.devices.size() - 1)));
}

}  // namespace

void start_and_close(int ordinal) { Queue(ordinal).finish(); }

PinnedMemory::PinnedMemory(const Queue& queue, std::size_t bytes)
    : queue_(queue.handle()),
      bytes_(bytes),
      memory_(queue.allocate(bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)) {
  reclaim();
}

PinnedMemory::~PinnedMemory() {
  if (data_ != nullptr) api().clEnqueueUnmapMemObject(queue_, memory_.get(), data_, 0, nullptr, nullptr);
  api().clFinish(queue_);
}

cl_mem PinnedMemory::lend() {
  check(api().clEnqueueUnmapMemObject(queue_, memory_.get(), std::exchange(data_, nullptr), 0, nullptr,
                                      nullptr),
        "hand over pinned memory");
  return memory_.get();
}

void PinnedMemory::reclaim() {
  data_ = static_cast<char*>(create("pin host memory", api().clEnqueueMapBuffer, queue_, memory_.get(),
                                    CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes_, 0, nullptr, nullptr));
}

struct Queue::Slot {
  char* memory;
  Event transferred;

  void wait() const {
    cl_event event = transferred.get();
    if (event != nullptr) check(api().clWaitForEvents(1, &event), "copy");
  }

  // `enqueue` is OpenCL's read or write.
  void transfer(auto enqueue, const Queue& queue, cl_mem buffer, std::size_t offset, std::size_t bytes) {
    cl_event event = nullptr;
    check(enqueue(queue.handle(), buffer, CL_FALSE, offset, bytes, memory, 0, nullptr, &event), "copy");
    transferred.reset(event);
    queue.flush();
  }
};

Queue::Queue(int ordinal, int threads)
    : info_(require_device(ordinal)),
      device_(find_devices().devices[ordinal].device),
      lanes_(std::min(staging::most_lanes, resolve_threads(threads))),
      shares_host_memory_(property<cl_bool>(device_, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) {
  const std::array<cl_context_properties, 3> platform = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(find_devices().devices[ordinal].platform),
      0};
  const std::string action = "start " + info_.id;
  context_.reset(create(action, api().clCreateContext, platform.data(), 1, &device_, nullptr, nullptr));
  queue_.reset(create(action, api().clCreateCommandQueue, context(), device_, 0));
}

// Queued copies may still read the ring.
Queue::~Queue() { api().clFinish(handle()); }

Memory Queue::allocate(std::size_t bytes, cl_mem_flags flags) const {
  if (info_.largest_allocation > 0 && std::cmp_greater(bytes, info_.largest_allocation)) {
    throw OutOfMemory(fmt::format("out of memory on {}: could not allocate {}, since one array may have {}",
                                  info_.id, format_bytes(bytes), format_bytes(info_.largest_allocation)));
  }
  // OpenCL has no empty buffers.
  return Memory(
      create("allocate", api().clCreateBuffer, context(), flags, std::max<std::size_t>(bytes, 1), nullptr));
}

Queue::Route Queue::route_for(std::size_t bytes) const {
  return bytes >= staging::smallest_copy && !shares_host_memory_ ? Route::ring : Route::driver;
}

template <class Lane>
void Queue::run_lanes(std::size_t bytes, const Lane& lane) {
  if (!ring_) {
    ring_ = std::make_unique<PinnedMemory>(*this, 2 * staging::slot_bytes * lanes_);
    for (int slot = 0; slot < 2 * lanes_; ++slot)
      slots_.push_back({ring_->data() + slot * staging::slot_bytes});
  }
  staging::Pieces pieces(bytes, staging::slot_bytes);
  run_tasks(lanes_, lanes_, [&](std::int64_t index, int /*worker*/) { lane(pieces, &slots_[2 * index]); });
}

void Queue::upload(cl_mem to, std::size_t offset, const void* from, std::size_t bytes) {
  upload(to, offset, from, bytes, route_for(bytes));
}

void Queue::download(void* to, cl_mem from, std::size_t offset, std::size_t bytes) {
  download(to, from, offset, bytes, route_for(bytes));
}

void Queue::upload(cl_mem to, std::size_t offset, const void* from, std::size_t bytes, Route route) {
  if (bytes == 0) return;
  if (route == Route::driver)
    return check(api().clEnqueueWriteBuffer(handle(), to, CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
                 "copy");
  run_lanes(bytes, [&](staging::Pieces& pieces, Slot* slots) {
    staging::upload(pieces, slots, static_cast<const char*>(from), [&](Slot& slot, staging::Piece piece) {
      slot.transfer(api().clEnqueueWriteBuffer, *this, to, offset + piece.offset, piece.bytes);
    });
  });
}

void Queue::download(void* to, cl_mem from, std::size_t offset, std::size_t bytes, Route route) {
  if (bytes == 0) return;
  if (route == Route::driver)
    return check(api().clEnqueueReadBuffer(handle(), from, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
                 "copy");
  run_lanes(bytes, [&](staging::Pieces& pieces, Slot* slots) {
    staging::download(pieces, slots, static_cast<char*>(to), [&](Slot& slot, staging::Piece piece) {
      slot.transfer(api().clEnqueueReadBuffer, *this, from, offset + piece.offset, piece.bytes);
    });
  });
}

void Queue::flush() const { check(api().clFlush(handle()), "start its work"); }

void Queue::finish() const { check(api().clFinish(handle()), "finish its work"); }

}  // namespace headrace::opencl
