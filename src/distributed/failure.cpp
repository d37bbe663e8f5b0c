#include "distributed/failure.hpp"

#include "headrace/error.hpp"

namespace headrace {
namespace {

// A report's first character.
enum Kind : char { input = 'i', device = 'd', memory = 'm', io = 'f', stopped = 's', other = 'o' };

std::string report(Kind kind, const char* message) { return static_cast<char>(kind) + std::string(message); }

}  // namespace

std::string report_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError& own) {
    return report(input, own.what());
  } catch (const DeviceError& own) {
    return report(device, own.what());
  } catch (const OutOfMemory& own) {
    return report(memory, own.what());
  } catch (const IoError& own) {
    return report(io, own.what());
  } catch (const Stopped& own) {
    return report(stopped, own.what());
  } catch (const std::bad_alloc&) {
    return report(memory, "out of host memory");
  } catch (const std::exception& own) {
    return report(other, own.what());
  } catch (...) {
    return report(other, "another part threw an exception of an unknown type");
  }
}

std::exception_ptr error_from(const std::string& report) {
  const std::string message = report.substr(1);
  switch (report.front()) {
    case input:
      return std::make_exception_ptr(InputError(message));
    case device:
      return std::make_exception_ptr(DeviceError(message));
    case memory:
      return std::make_exception_ptr(OutOfMemory(message));
    case io:
      return std::make_exception_ptr(IoError(message));
    case stopped:
      return std::make_exception_ptr(Stopped(message));
    default:
      return std::make_exception_ptr(Error(message));
  }
}

}  // namespace headrace
