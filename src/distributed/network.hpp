// Messages between the hosts' sides of a solve's parts: threads of one process, or MPI ranks.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace headrace {

// Messages between two parts keep their order within a lane. One exchange at a time uses each.
enum class Lane { host, halo, sum, gathering };
inline constexpr int lane_count = 4;

struct Message {
  int rank;
  char* data;
  std::size_t bytes;
};

// Messages that travel together. Each is received with the length that it was sent with.
struct Round {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

class Delivery {
 public:
  virtual ~Delivery() = default;
  // Never waits. Asking is what moves the messages on.
  virtual bool is_done() = 0;
};

struct Failure {
  int rank = 0;
  // Empty where no part has failed.
  std::string report;
};

class Network {
 public:
  virtual ~Network() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int hosts() const = 0;

  // `storage` holds the messages' data, and is kept for as long as they may use it.
  virtual std::shared_ptr<Delivery> post(Lane lane, const Round& round, std::shared_ptr<void> storage) = 0;

  // Waits for every part to call it, and returns the lowest one's report that is not empty. If there is one,
  // all messages that were on their way are gone.
  virtual Failure agree(const std::string& report) = 0;
  // Whether some part has failed, and waits in `agree`.
  virtual bool is_alarmed() = 0;
};

// One for each of `size` threads.
std::vector<std::unique_ptr<Network>> connect_threads(int size);

}  // namespace headrace
