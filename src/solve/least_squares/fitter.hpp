// Chooses between the iteration and the two kinds of factors, from forecasts that never look at a clock. What
// it has found serves the later right-hand sides.
#pragma once

#include "solve/least_squares/stages.hpp"

namespace headrace::fit {

class Fitter {
 public:
  // They outlive this.
  Fitter(Problem& problem, const LstsqOptions& options, Journal& journal);

  // As the stages do. y is for the scales that the problem has afterwards.
  Outcome solve(const Block& b, int count, Block& y);

 private:
  // Of forming and analysing them; infinite where they are out of reach.
  double price_of_looking(Equations equations) const;
  // Analyses the next kind that is in reach, unless that is done. Returns the price of its factors.
  std::optional<double> look();
  // Returns whether there now are factors of the next kind.
  bool take_next(std::string_view reason);
  void try_inverse();
  void follow_scales(std::string_view reason);
  // It ends early where x must be the shortest, and B proves deficient under scales that differ.
  Outcome solve_as_scaled(const Block& b, int count, Block& y);
  bool has_lost_a_column(const Block& b, int count, const Block& y) const;
  bool is_slow(double done, double left);

  Problem& problem_;
  const LstsqOptions& options_;
  Journal& journal_;
  double iteration_ = 0;
  // The next is last.
  std::vector<Equations> untried_;
  std::unique_ptr<NormalInverse> analysed_;
  std::unique_ptr<NormalInverse> inverse_;
  Trial trial_ = {};
  bool must_be_shortest_ = true;
};

}  // namespace headrace::fit
