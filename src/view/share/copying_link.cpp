// Through a second OpenGL buffer that lies in host memory and stays mapped. The CPU works on that in place. A
// GPU reaches it by DMA where CUDA can pin it, and otherwise through the pinned ring.
#include <array>
#include <cstring>

#include "runtime/buffer.hpp"
#include "view/share/link.hpp"

namespace headrace::view {
namespace {

// OpenGL uploads one piece while CUDA downloads the next. On an H100, 2 MiB and one whole piece are slower.
constexpr std::size_t piece_bytes = 8 << 20;
constexpr GLbitfield mapped =
    GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;

// Their stores are not ordered with copies. Before OpenGL 4.2 they make none.
void await_shaders(GLbitfield barrier) {
  if (epoxy_gl_version() >= 42) glMemoryBarrier(barrier);
}

// Makes OpenGL read pixels into a buffer with no padding, and then puts the user's settings back.
class TightPacking {
 public:
  explicit TightPacking(GLuint buffer) {
    glGetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, &earlier_buffer_);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    for (std::size_t i = 0; i < settings.size(); ++i) {
      glGetIntegerv(settings.at(i), &earlier_.at(i));
      glPixelStorei(settings.at(i), settings.at(i) == GL_PACK_ALIGNMENT ? 1 : 0);
    }
  }
  TightPacking(const TightPacking&) = delete;
  TightPacking& operator=(const TightPacking&) = delete;
  ~TightPacking() {
    glBindBuffer(GL_PIXEL_PACK_BUFFER, earlier_buffer_);
    for (std::size_t i = 0; i < settings.size(); ++i) glPixelStorei(settings[i], earlier_[i]);
  }

 private:
  static constexpr std::array<GLenum, 5> settings = {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS,
                                                     GL_PACK_SKIP_PIXELS, GL_PACK_SWAP_BYTES};
  GLint earlier_buffer_ = 0;
  std::array<GLint, settings.size()> earlier_{};
};

class CopyingLink final : public Link {
 public:
  CopyingLink(Device& device, const GlResource& resource)
      : device_(device),
        resource_(resource),
        staging_(make_buffer(resource.bytes, nullptr, mapped | GL_CLIENT_STORAGE_BIT)),
        host_(static_cast<char*>(glMapNamedBufferRange(staging_, 0, size(), mapped))) {
    if (host_ == nullptr) throw OutOfMemory("out of memory: OpenGL cannot map a buffer");
    if constexpr (with_cuda) {
      if (device.is_gpu()) pinned_ = cuda::pin_in_place(host_, resource.bytes);
    }
    if (resource.is_texture) return;
    if (device.is_gpu()) own_ = {device, size()};
    fetch();
  }
  ~CopyingLink() override { glDeleteSync(last_use_); }

  void* map(Access access) override {
    if (access != Access::write) fetch();
    if (device_.is_gpu()) return own_.data();
    wait_for_gl();
    return host_;
  }

  void unmap(Access access) override {
    if (access == Access::read) return;
    wait_for_gl();
    const std::size_t step = device_.is_gpu() ? piece_bytes : resource_.bytes;
    for (std::size_t offset = 0; offset < resource_.bytes; offset += step) {
      const std::size_t bytes = std::min(step, resource_.bytes - offset);
      if (device_.is_gpu()) device_.copy(host_ + offset, own_.data() + offset, bytes);
      const auto place = static_cast<GLintptr>(offset);
      glCopyNamedBufferSubData(staging_, resource_.name, place, place, static_cast<GLsizeiptr>(bytes));
      glFlush();
    }
    note_use();
  }

  void read(const TextureShape& shape, void* texels) override {
    {
      const TightPacking packing(staging_);
      await_shaders(GL_TEXTURE_UPDATE_BARRIER_BIT);
      glGetTextureImage(resource_.name, 0, shape.format, shape.type, static_cast<GLsizei>(size()), nullptr);
    }
    note_use();
    wait_for_gl();
    device_.copy(texels, host_, resource_.bytes);
  }

 private:
  GLsizeiptr size() const { return static_cast<GLsizeiptr>(resource_.bytes); }

  void fetch() {
    await_shaders(GL_BUFFER_UPDATE_BARRIER_BIT);
    glCopyNamedBufferSubData(resource_.name, staging_, 0, 0, size());
    note_use();
    wait_for_gl();
    if (device_.is_gpu()) device_.copy(own_.data(), host_, resource_.bytes);
  }

  void note_use() { glDeleteSync(std::exchange(last_use_, glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0))); }

  // Until it has done with the host's memory.
  void wait_for_gl() const {
    constexpr GLuint64 a_second = 1'000'000'000;
    GLenum status = GL_TIMEOUT_EXPIRED;
    while (status == GL_TIMEOUT_EXPIRED)
      status = glClientWaitSync(last_use_, GL_SYNC_FLUSH_COMMANDS_BIT, a_second);
    if (status == GL_WAIT_FAILED) throw DeviceError("OpenGL failed to finish a copy");
  }

  Device& device_;
  GlResource resource_;
  GlBuffer staging_;
  char* host_;
  std::shared_ptr<void> pinned_;
  Buffer<char> own_;
  GLsync last_use_ = nullptr;
};

}  // namespace

std::unique_ptr<Link> copying_link(Device& device, const GlResource& resource) {
  return std::make_unique<CopyingLink>(device, resource);
}

}  // namespace headrace::view
