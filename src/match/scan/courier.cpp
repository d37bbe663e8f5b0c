#include "match/scan/courier.hpp"

namespace headrace::match {
namespace {

template <class T>
std::span<const T> download_into(HostArray<T>& host, Device& stream, const Buffer<T>& buffer) {
  if (host.capacity() < buffer.span().size()) {
    host = HostArray<T>();
    // Batches differ a little in size, and should not each need new pages.
    host.reserve(buffer.size() + buffer.size() / 8);
  }
  host.resize(buffer.size());
  stream.copy(host.data(), buffer.data(), buffer.bytes());
  return host;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param)
LineBatch Courier::download(Device& stream, DeviceBatch batch) {
  return {.text = batch.text,
          .lines = batch.lines,
          .matched = download_into(matched_, stream, batch.matched),
          .rules = download_into(rules_, stream, batch.rules),
          .span_offsets = download_into(span_offsets_, stream, batch.span_offsets),
          .spans = download_into(spans_, stream, batch.spans)};
}

void Courier::deliver_in_turn(const Work& work, const Matcher::Receive& receive) {
  work([&](DeviceBatch batch) {
    const LineBatch on_host = download(device_, std::move(batch));
    receive(on_host);
  });
}

void Courier::deliver_meanwhile(const Work& work, const Matcher::Receive& receive) {
  if (!second_stream_)
    second_stream_.emplace(
        ContextOptions{.device = device_.properties().id, .threads = larger(device_.threads() / 4, 1)});
  Device& downloader = *device_of(*second_stream_);
  is_closed_ = false;
  worker_.start([&] {
    const DeviceScope scope(device_);
    try {
      work([&](DeviceBatch batch) { put(std::move(batch)); });
    } catch (...) {
      close();
      throw;
    }
    close();
  });
  try {
    while (std::optional<DeviceBatch> batch = take()) {
      const LineBatch on_host = download(downloader, std::move(*batch));
      receive(on_host);
    }
  } catch (...) {
    close();
    worker_.abandon();
    waiting_.reset();
    throw;
  }
  worker_.finish();
}

// It returns once the batch is taken, so that there are never more than two.
void Courier::put(DeviceBatch batch) {
  device_.synchronize();
  std::unique_lock lock(mutex_);
  waiting_ = std::move(batch);
  changed_.notify_all();
  changed_.wait(lock, [&] { return !waiting_ || is_closed_; });
  if (is_closed_) throw Abandoned();
}

std::optional<DeviceBatch> Courier::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_ || is_closed_; });
  changed_.notify_all();
  return std::exchange(waiting_, std::nullopt);
}

void Courier::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

}  // namespace headrace::match
