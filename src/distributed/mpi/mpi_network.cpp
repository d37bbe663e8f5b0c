#include "distributed/mpi/mpi_network.hpp"

#include <algorithm>
#include <cstdint>
#include <thread>

namespace headrace {
namespace {

constexpr int alarm_tag = lane_count;
// MPI counts in an int.
constexpr std::size_t longest_piece = 1 << 30;

struct Requests final : Delivery {
  bool is_done() override {
    if (has_ended == 0)
      MPI_Testall(static_cast<int>(all.size()), all.data(), &has_ended, MPI_STATUSES_IGNORE);
    if (has_ended != 0) storage.reset();
    return has_ended != 0;
  }

  // The receives come first, one for each source.
  std::vector<MPI_Request> all;
  std::vector<int> sources;
  std::shared_ptr<void> storage;
  int has_ended = 0;
};

class MpiNetwork final : public Network {
 public:
  MpiNetwork(MPI_Comm ranks, int hosts) : hosts_(hosts) {
    MPI_Comm_dup(ranks, &comm_);
    // No rank could tell the others of a failure of MPI itself.
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    sent_.resize(size_);
    received_.resize(size_);
  }
  MpiNetwork(const MpiNetwork&) = delete;
  MpiNetwork& operator=(const MpiNetwork&) = delete;

  ~MpiNetwork() override {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized == 0) MPI_Comm_free(&comm_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int hosts() const override { return hosts_; }

  std::shared_ptr<Delivery> post(Lane lane, const Round& round, std::shared_ptr<void> storage) override {
    return post_tagged(static_cast<int>(lane), round, std::move(storage));
  }

  bool is_alarmed() override {
    int is_there = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, comm_, &is_there, MPI_STATUS_IGNORE);
    return is_there != 0;
  }

  Failure agree(const std::string& report) override {
    if (!report.empty()) {
      Round alarms;
      for (int other = 0; other < size_; ++other) alarms.sends.push_back({other, nullptr, 0});
      post_tagged(alarm_tag, alarms, nullptr);
    }
    Failure failure = {report.empty() ? size_ : rank_, report};
    MPI_Request lowest = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &failure.rank, 1, MPI_INT, MPI_MIN, comm_, &lowest);
    for (int has_ended = 0; MPI_Test(&lowest, &has_ended, MPI_STATUS_IGNORE), has_ended == 0;)
      std::this_thread::yield();
    if (failure.rank == size_) return {};

    auto length = static_cast<int>(report.size());
    MPI_Bcast(&length, 1, MPI_INT, failure.rank, comm_);
    failure.report.resize(length);
    MPI_Bcast(failure.report.data(), length, MPI_CHAR, failure.rank, comm_);
    drain();
    return failure;
  }

 private:
  std::shared_ptr<Requests> post_tagged(int tag, const Round& round, std::shared_ptr<void> storage) {
    std::erase_if(posted_, [](const auto& requests) { return requests->has_ended != 0; });
    const auto requests = posted_.emplace_back(std::make_shared<Requests>());
    requests->storage = std::move(storage);
    const auto for_each_piece = [&](const std::vector<Message>& messages, const auto& start) {
      for (const auto [other, data, bytes] : messages) {
        for (std::size_t done = 0; done == 0 || done < bytes; done += longest_piece) {
          start(other, data + done, static_cast<int>(std::min(longest_piece, bytes - done)),
                &requests->all.emplace_back());
        }
      }
    };
    for_each_piece(round.receives, [&](int other, char* data, int bytes, MPI_Request* request) {
      requests->sources.push_back(other);
      MPI_Irecv(data, bytes, MPI_BYTE, other, tag, comm_, request);
      ++received_[other];
    });
    for_each_piece(round.sends, [&](int other, char* data, int bytes, MPI_Request* request) {
      MPI_Isend(data, bytes, MPI_BYTE, other, tag, comm_, request);
      ++sent_[other];
    });
    return requests;
  }

  // A send cannot be taken back, so each rank withdraws its receives and then takes whatever is still due.
  void drain() {
    for (const auto& requests : posted_) {
      for (std::size_t i = 0; requests->has_ended == 0 && i < requests->sources.size(); ++i) {
        MPI_Status status;
        int was_withdrawn = 0;
        MPI_Cancel(&requests->all[i]);
        MPI_Wait(&requests->all[i], &status);
        MPI_Test_cancelled(&status, &was_withdrawn);
        if (was_withdrawn != 0) --received_[requests->sources[i]];
      }
    }
    std::vector<std::int64_t> due(size_);
    MPI_Alltoall(sent_.data(), 1, MPI_INT64_T, due.data(), 1, MPI_INT64_T, comm_);
    for (int other = 0; other < size_; ++other) {
      for (; received_[other] < due[other]; ++received_[other]) discard_message(other);
    }
    for (const auto& requests : posted_) {
      while (!requests->is_done()) std::this_thread::yield();
    }
    posted_.clear();
  }

  void discard_message(int source) {
    MPI_Status status;
    int bytes = 0;
    MPI_Probe(source, MPI_ANY_TAG, comm_, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    std::vector<char> unwanted(bytes);
    MPI_Recv(unwanted.data(), bytes, MPI_BYTE, source, status.MPI_TAG, comm_, MPI_STATUS_IGNORE);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int hosts_;
  std::vector<std::shared_ptr<Requests>> posted_;
  // Messages to each rank, and from it.
  std::vector<std::int64_t> sent_;
  std::vector<std::int64_t> received_;
};

}  // namespace

std::unique_ptr<Network> connect_ranks(MPI_Comm ranks, int hosts) {
  return std::make_unique<MpiNetwork>(ranks, hosts);
}

}  // namespace headrace
