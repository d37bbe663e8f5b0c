#include "solve/precond/cache.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"

namespace headrace {
namespace {

// Adds its lifetime to a total.
class Timed {
 public:
  explicit Timed(double& total) : total_(total) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { total_ += stopwatch_.lap(); }

 private:
  double& total_;
  Stopwatch stopwatch_;
};

}  // namespace

PreconditionerCache::PreconditionerCache(const System& system, const SolverOptions& options)
    : system_(system),
      nodes_(system.communicator, system.names, system.rows, options),
      custom_(options.custom_precond),
      fields_(options.fields) {}

const ApproximateInverse* PreconditionerCache::find(const Plan& plan) const {
  const auto entry = std::ranges::find(entries_, plan, &Entry::plan);
  return entry != entries_.end() && entry->built->is_ready() ? entry->built.get() : nullptr;
}

bool PreconditionerCache::holds_levels() const {
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return traits_of(entry.plan).is_multilevel; });
}

void PreconditionerCache::work_on(const Plan& plan, MatrixKind kind,
                                  const std::function<void(ApproximateInverse&)>& body) {
  const Timed timed(seconds_);
  const auto entry = std::ranges::find(entries_, plan, &Entry::plan);
  std::unique_ptr<ApproximateInverse> made;
  system_.communicator.together([&] {
    if (entry == entries_.end())
      made = factory_of(plan).make({system_, kind, nodes_, custom_, fields_}, plan);
    body(made ? *made : *entry->built);
    system_.device.synchronize();
  });
  if (made) entries_.push_back({plan, std::move(made)});
}

void PreconditionerCache::build(const Plan& plan, MatrixKind kind) {
  if (find(plan) != nullptr) return;
  work_on(plan, kind, [](ApproximateInverse& built) {
    if (!built.is_ready()) built.set_up();
  });
}

std::optional<Cost> PreconditionerCache::analyse(const Plan& plan, double most_seconds) {
  if (std::ranges::count(too_large_, plan) > 0) return std::nullopt;
  std::optional<Cost> cost;
  try {
    work_on(plan, kind_of(system_.entries),
            [&](ApproximateInverse& made) { cost = made.analyse(most_seconds); });
  } catch (const OutOfMemory&) {
    too_large_.push_back(plan);
    return std::nullopt;
  }
  return cost;
}

bool PreconditionerCache::follow_values(const Plan& kept, Reuse reuse) {
  const Timed timed(seconds_);
  for (Entry& entry : std::exchange(entries_, {})) {
    bool stays = false;
    try {
      system_.communicator.together([&] {
        stays = entry.built->follow_values(entry.plan == kept ? reuse : Reuse::rebuild);
        system_.device.synchronize();
      });
    } catch (const OutOfMemory&) {
      // Building it anew takes less at once.
      stays = false;
    }
    if (stays) {
      entries_.push_back(std::move(entry));
    } else {
      entry.built.reset();
    }
  }
  return find(kept) != nullptr;
}

void PreconditionerCache::drop(const Plan& plan) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.plan == plan; });
}

void PreconditionerCache::clear() {
  entries_.clear();
  too_large_.clear();
}

}  // namespace headrace
