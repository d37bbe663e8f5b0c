// Plays NVIDIA's driver for CUDA 10.2. CUDA's runtime asks it no more than this.
// NOLINTBEGIN(readability-identifier-naming): the driver's names
extern "C" int cuInit(unsigned /*flags*/) { return 0; }

extern "C" int cuDriverGetVersion(int* version) {
  *version = 10020;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
