// The errors that the library throws. Each message names the cause in words meant for the end user.
#pragma once

#include <stdexcept>

namespace headrace {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A bad argument, or a file that is missing or malformed. The caller can mend it.
class InputError : public Error {
 public:
  using Error::Error;
};

// A device that was asked for is missing, or has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

// Host or device memory ran out. The library stays usable.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

// A monitor asked a factorisation to stop. The library stays usable.
class Stopped : public Error {
 public:
  using Error::Error;
};

// The machine failed to read or write, as on a full disk.
class IoError : public Error {
 public:
  using Error::Error;
};

}  // namespace headrace
