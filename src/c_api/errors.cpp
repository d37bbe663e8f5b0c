#include "c_api/errors.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "headrace/error.hpp"

namespace headrace::c_api {
namespace {

// Of a fixed size, so that it can report that memory ran out.
thread_local std::array<char, 2048> last_error = {};

}  // namespace

int fail(int code, std::string_view message) noexcept {
  const std::size_t length = std::min(message.size(), last_error.size() - 1);
  std::copy_n(message.begin(), length, last_error.begin());
  last_error[length] = '\0';
  return code;
}

int fail_with_current_exception() noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return fail(HEADRACE_INPUT_ERROR, error.what());
  } catch (const DeviceError& error) {
    return fail(HEADRACE_DEVICE_ERROR, error.what());
  } catch (const OutOfMemory& error) {
    return fail(HEADRACE_OUT_OF_MEMORY, error.what());
  } catch (const Stopped& error) {
    return fail(HEADRACE_STOPPED, error.what());
  } catch (const std::bad_alloc&) {
    return fail(HEADRACE_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return fail(HEADRACE_OTHER_ERROR, error.what());
  } catch (...) {
    return fail(HEADRACE_OTHER_ERROR, "an exception of an unknown type");
  }
}

}  // namespace headrace::c_api

const char* headrace_last_error() { return headrace::c_api::last_error.data(); }
