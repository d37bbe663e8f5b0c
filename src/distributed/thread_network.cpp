// The network of threads in one process. A message is copied when it is sent, so no sender waits.
#include <algorithm>
#include <atomic>
#include <barrier>
#include <deque>
#include <mutex>

#include "distributed/network.hpp"

namespace headrace {
namespace {

// From one part to another, in one lane.
class alignas(64) Queue {
 public:
  void put(const Message& message) {
    std::vector<char> copy(message.data, message.data + message.bytes);
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(copy));
    is_empty_ = false;
  }

  bool take(const Message& message) {
    if (is_empty_) return false;
    const std::scoped_lock lock(mutex_);
    std::ranges::copy(waiting_.front(), message.data);
    waiting_.pop_front();
    is_empty_ = waiting_.empty();
    return true;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
    is_empty_ = true;
  }

 private:
  std::mutex mutex_;
  std::deque<std::vector<char>> waiting_;
  // Spares the sender a receiver that spins on the lock.
  std::atomic<bool> is_empty_ = true;
};

struct Hub {
  explicit Hub(int parts) : size(parts), queues(parts * parts * lane_count), reports(parts), barrier(parts) {}

  Queue& queue(int from, int to, Lane lane) {
    return queues[(to * size + from) * lane_count + static_cast<int>(lane)];
  }

  int size;
  std::vector<Queue> queues;
  std::vector<std::string> reports;
  std::atomic<bool> is_alarmed = false;
  std::barrier<> barrier;
};

class Receipt final : public Delivery {
 public:
  Receipt(Hub& hub, int rank, Lane lane, std::vector<Message> messages, std::shared_ptr<void> storage)
      : hub_(hub), rank_(rank), lane_(lane), messages_(std::move(messages)), storage_(std::move(storage)) {}

  bool is_done() override {
    while (next_ < messages_.size() && hub_.queue(messages_[next_].rank, rank_, lane_).take(messages_[next_]))
      ++next_;
    return next_ == messages_.size();
  }

 private:
  Hub& hub_;
  int rank_;
  Lane lane_;
  std::vector<Message> messages_;
  std::shared_ptr<void> storage_;
  std::size_t next_ = 0;
};

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(std::shared_ptr<Hub> hub, int rank) : hub_(std::move(hub)), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return hub_->size; }
  int hosts() const override { return 1; }
  bool is_alarmed() override { return hub_->is_alarmed; }

  std::shared_ptr<Delivery> post(Lane lane, const Round& round, std::shared_ptr<void> storage) override {
    for (const Message& message : round.sends) hub_->queue(rank_, message.rank, lane).put(message);
    return std::make_shared<Receipt>(*hub_, rank_, lane, round.receives, std::move(storage));
  }

  Failure agree(const std::string& report) override {
    std::vector<std::string>& reports = hub_->reports;
    reports[rank_] = report;
    if (!report.empty()) hub_->is_alarmed = true;
    hub_->barrier.arrive_and_wait();

    Failure failure;
    if (const auto first = std::ranges::find_if_not(reports, &std::string::empty); first != reports.end()) {
      failure = {static_cast<int>(first - reports.begin()), *first};
      if (rank_ == 0) std::ranges::for_each(hub_->queues, &Queue::clear);
      hub_->is_alarmed = false;
    }
    hub_->barrier.arrive_and_wait();
    return failure;
  }

 private:
  std::shared_ptr<Hub> hub_;
  int rank_;
};

}  // namespace

std::vector<std::unique_ptr<Network>> connect_threads(int size) {
  const auto hub = std::make_shared<Hub>(size);
  std::vector<std::unique_ptr<Network>> networks(size);
  for (int rank = 0; rank < size; ++rank) networks[rank] = std::make_unique<ThreadNetwork>(hub, rank);
  return networks;
}

}  // namespace headrace
