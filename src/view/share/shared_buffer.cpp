#include <fmt/format.h>

#include "headrace/error.hpp"
#include "view/share/linked.hpp"

namespace headrace {
namespace {

// On a buffer of its own, since the user's may hold something.
view::TimePath trial_of(const Context& context, std::size_t bytes) {
  return [&context, bytes](SharingPath path) {
    SharedBuffer trial(context, bytes, path);
    Device& device = *device_of(context);
    const std::vector<double> seconds = view::time_hand_over(device, [&] {
      SharedBuffer::Mapping mapping = trial.map();
      // The card's switch from computing to drawing comes with any real use, and would burden sharing alone.
      device.fill_bytes(mapping.as<char>().data(), 0, 1);
      mapping.release();
    });
    return seconds[seconds.size() / 2];
  };
}

}  // namespace

struct SharedBuffer::Impl {
  Impl(const Context& context, view::GlBuffer made, const view::GlResource& resource, SharingPath path)
      : own(std::move(made)), linked(context, resource, path, trial_of(context, resource.bytes)) {}

  // Unless it is the user's.
  view::GlBuffer own;
  view::Linked linked;
  bool is_mapped = false;
  std::exception_ptr failure;
};

SharedBuffer::SharedBuffer(const Context& context, std::size_t bytes, SharingPath path) {
  view::require_gl_context();
  if (bytes == 0 || !std::in_range<GLsizeiptr>(bytes))
    throw InputError(fmt::format("a shared buffer cannot have {} bytes", bytes));
  view::GlBuffer buffer = view::make_buffer(bytes, nullptr, GL_DYNAMIC_STORAGE_BIT);
  glClearNamedBufferData(buffer, GL_R8UI, GL_RED_INTEGER, GL_UNSIGNED_BYTE, nullptr);
  const view::GlResource resource = {buffer, bytes};
  impl_ = std::make_unique<Impl>(context, std::move(buffer), resource, path);
}

SharedBuffer SharedBuffer::of(const Context& context, unsigned buffer, SharingPath path) {
  view::require_gl_context();
  GLint64 bytes = 0;
  if (glIsBuffer(buffer) == GL_TRUE) glGetNamedBufferParameteri64v(buffer, GL_BUFFER_SIZE, &bytes);
  if (bytes == 0) throw InputError(fmt::format("{} is not an OpenGL buffer that has storage", buffer));
  return SharedBuffer(std::make_unique<Impl>(
      context, view::GlBuffer(), view::GlResource{buffer, static_cast<std::size_t>(bytes)}, path));
}

SharedBuffer::SharedBuffer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
SharedBuffer::SharedBuffer(SharedBuffer&& other) noexcept = default;
SharedBuffer& SharedBuffer::operator=(SharedBuffer&& other) noexcept = default;
SharedBuffer::~SharedBuffer() = default;

unsigned SharedBuffer::name() const { return impl_->linked.resource.name; }
std::size_t SharedBuffer::bytes() const { return impl_->linked.resource.bytes; }
const Sharing& SharedBuffer::sharing() const { return impl_->linked.sharing; }

SharedBuffer::Mapping::Mapping(SharedBuffer& buffer, Access access) : buffer_(buffer), access_(access) {
  Impl& impl = *buffer.impl_;
  if (impl.failure) std::rethrow_exception(std::exchange(impl.failure, nullptr));
  if (impl.is_mapped) throw InputError("the buffer is mapped already");
  data_ = impl.linked.with_link(access == Access::write ? 0 : 1,
                                [&](view::Link& link) { return link.map(access); });
  impl.is_mapped = true;
}

void SharedBuffer::Mapping::release() {
  if (std::exchange(data_, nullptr) == nullptr) return;
  buffer_.impl_->is_mapped = false;
  buffer_.impl_->linked.with_link(access_ == Access::read ? 0 : 1,
                                  [&](view::Link& link) { link.unmap(access_); });
}

SharedBuffer::Mapping::~Mapping() {
  try {
    release();
  } catch (...) {
    buffer_.impl_->failure = std::current_exception();
  }
}

}  // namespace headrace
