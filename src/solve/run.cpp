#include "solve/run.hpp"

namespace headrace {

std::optional<Ending> ending_of(KrylovStop stop) {
  if (stop == KrylovStop::indefinite) return Ending::indefinite;
  if (stop == KrylovStop::diverged) return Ending::diverged;
  if (stop == KrylovStop::overflowed) return Ending::overflowed;
  if (stop == KrylovStop::stalled) return Ending::stalled;
  return std::nullopt;
}

Run::Run(const Engine& engine, const SolveOptions& options, const ScaledProblem& problem, Outcome& outcome)
    : engine_(engine),
      options_(options),
      outcome_(outcome),
      tracker_(problem, options, outcome),
      method_(make_krylov(engine.method, engine.system, 1, engine.resident)),
      start_{.weights = problem.weights()} {}

std::optional<Ending> Run::iterate(const ResidualNorms& norms, bool is_first) {
  start_.targets = tracker_.start_run(norms, is_first);
  method_->start({&start_, 1});
  ending_ = follow();
  if (is_cg(engine_.method)) tracker_.note_spectrum();
  return ending_;
}

std::optional<Ending> Run::follow() {
  while (outcome_.iterations < iteration_limit(options_)) {
    method_->iterate(tracker_.next_batch());
    tracker_.add(method_->records(0));
    const bool goes_on =
        !options_.monitor || options_.monitor({outcome_.iterations, outcome_.history.back()});
    if (!goes_on) return Ending::monitor;
    if (const auto failure = ending_of(method_->stop(0))) return failure;
    if (method_->stop(0) == KrylovStop::reached) return std::nullopt;
    const Count plateau = tracker_.iterations() - tracker_.best_iteration();
    if (tracker_.iterations() >= engine_.longest_run || plateau >= engine_.longest_plateau)
      return Ending::stalled;
    const bool has_room = outcome_.iterations < iteration_limit(options_);
    if (has_room && engine_.is_too_slow &&
        engine_.is_too_slow(outcome_.iterations - engine_.first_iteration, tracker_.iterations_left()))
      return Ending::slow;
  }
  return Ending::limit;
}

bool Run::has_passed_its_best() const {
  const bool is_last_sound = method_->stop(0) != KrylovStop::overflowed || engine_.method == Method::cg;
  return ending_ && !is_interruption(ending_) &&
         (tracker_.best_iteration() != tracker_.iterations() || !is_last_sound);
}

void Run::replay() {
  method_->start({&start_, 1});
  for (Count left = tracker_.best_iteration(); left > 0 && method_->stop(0) == KrylovStop::running;)
    left -= method_->iterate(left);
}

}  // namespace headrace
