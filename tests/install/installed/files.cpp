// The engines that the examples leave out, and an exception that leaves the shared library.
#include <cstdio>

#include <headrace/headrace.hpp>

int main() try {
  std::printf("%d rows; ", static_cast<int>(headrace::gallery_matrix("poisson2d", 3).rows));
  headrace::read_matrix("missing.mtx");
  return 1;
} catch (const headrace::InputError& error) {
  std::printf("caught %s\n", error.what());
} catch (...) {
  return 1;
}
