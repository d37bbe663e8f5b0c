// Brings batches from a device to the caller's function.
#pragma once

#include <optional>

#include "match/scan/errands.hpp"
#include "match/stages/stages.hpp"

namespace headrace::match {

class Courier {
 public:
  // Makes batches, and passes each on.
  using Work = std::function<void(const PassOn& pass_on)>;

  explicit Courier(Device& device) : device_(device) {}

  void deliver_in_turn(const Work& work, const Matcher::Receive& receive);
  // The work goes on in another thread, while the calling one downloads and receives the last batch.
  void deliver_meanwhile(const Work& work, const Matcher::Receive& receive);

 private:
  struct Abandoned : std::exception {};

  // Frees the batch on the device.
  LineBatch download(Device& stream, DeviceBatch batch);
  void put(DeviceBatch batch);
  std::optional<DeviceBatch> take();
  void close();

  Device& device_;
  std::optional<Context> second_stream_;
  // Kept between batches, so that their pages are touched once.
  HostArray<MatchedLine> matched_;
  HostArray<Index> rules_;
  HostArray<Count> span_offsets_;
  HostArray<Span> spans_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<DeviceBatch> waiting_;
  // By either side.
  bool is_closed_ = false;
  Errands worker_;
};

}  // namespace headrace::match
