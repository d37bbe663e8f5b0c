#include "base/stop_check.hpp"

#include <utility>

#include "headrace/error.hpp"

namespace headrace {
namespace {

thread_local const StopCheck* current_check = nullptr;

}  // namespace

StopCheck::StopCheck(std::function<bool()> goes_on)
    : goes_on_(std::move(goes_on)), previous_(std::exchange(current_check, this)) {}

StopCheck::~StopCheck() { current_check = previous_; }

void StopCheck::ask() {
  if (current_check != nullptr && current_check->goes_on_ && !current_check->goes_on_())
    throw Stopped("the work was stopped by its caller");
}

}  // namespace headrace
