// What a shared buffer and a shared texture both are.
#pragma once

#include "view/share/link.hpp"

namespace headrace::view {

class Linked {
 public:
  Linked(const Context& context, const GlResource& of, SharingPath path, const TimePath& time)
      : resource(of), device_(device_of(context)) {
    const DeviceScope scope(*device_);
    link_ = choose_link(*device_, resource, path, time, sharing);
  }
  Linked(const Linked&) = delete;
  Linked& operator=(const Linked&) = delete;
  ~Linked() {
    const DeviceScope scope(*device_);
    link_.reset();
  }

  // Calls use(link). `crossings` are the times that the data would pass through the host.
  template <class Use>
  auto with_link(int crossings, const Use& use) {
    if (sharing.path == SharingPath::copy)
      sharing.host_bytes += crossings * static_cast<std::int64_t>(resource.bytes);
    const DeviceScope scope(*device_);
    return use(*link_);
  }

  GlResource resource;
  Sharing sharing;

 private:
  std::shared_ptr<Device> device_;
  std::unique_ptr<Link> link_;
};

}  // namespace headrace::view
