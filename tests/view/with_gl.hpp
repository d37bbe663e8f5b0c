#pragma once

#include <optional>

#include "headrace/opengl.hpp"
#include "support/devices.hpp"

namespace headrace::testing {

// Runs on each device, with OpenGL on that GPU, or else on whatever there is.
class WithGl : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (!IsSkipped() && !HasFatalFailure()) gl_.emplace(context());
  }

  std::vector<SharingPath> paths() const {
    if (context().is_gpu()) return {SharingPath::copy, SharingPath::shared};
    return {SharingPath::copy};
  }

 private:
  std::optional<HeadlessGl> gl_;
};

}  // namespace headrace::testing
