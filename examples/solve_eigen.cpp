// Solves -u'' = 1 on (0, 1), with u = 0 at both ends, in a program written for Eigen.
#include <cstdio>

#include <headrace/eigen.hpp>

int main() try {
  const int n = 999;
  const double h = 1.0 / (n + 1);
  Eigen::SparseMatrix<double> lower(n, n);
  for (int i = 0; i < n; ++i) {
    lower.insert(i, i) = 2 / (h * h);
    if (i + 1 < n) lower.insert(i + 1, i) = -1 / (h * h);
  }

  // In place of Eigen::ConjugateGradient.
  headrace::ConjugateGradient<Eigen::SparseMatrix<double>> cg;
  cg.setTolerance(1e-9).compute(lower);
  const Eigen::VectorXd u = cg.solve(Eigen::VectorXd::Ones(n));
  if (cg.info() != Eigen::Success) {
    std::fprintf(stderr, "%s\n", cg.message().c_str());
    return 1;
  }
  std::printf("u(0.5) = %.6f after %td iterations\n", u[n / 2], cg.iterations());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
