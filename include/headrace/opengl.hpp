// Passes data between a device and OpenGL, without a trip through the host wherever the driver allows.
// docs/view.md has the rules. A build with HEADRACE_OPENGL off defines none of this.
//
// Each object belongs to the OpenGL context that was current when it was made, which must be current for each
// of its calls and for its destructor. None changes that context's bindings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "headrace/context.hpp"

namespace headrace {

enum class SharingPath {
  automatic,  // the one that is measured to be faster at this size
  shared,     // CUDA works on OpenGL's memory; a DeviceError where that is impossible
  copy        // through pinned host memory
};

constexpr std::string_view to_string(SharingPath path) {
  return path == SharingPath::automatic ? "auto" : path == SharingPath::shared ? "shared" : "copy";
}

struct Sharing {
  // Never `automatic`.
  SharingPath path = SharingPath::copy;
  // Why it copies, such as "OpenGL runs in software (llvmpipe)". Empty where it shares.
  std::string reason;
  // All that has gone through host memory so far, either way.
  std::int64_t host_bytes = 0;
};

class SharedBuffer {
 public:
  // What the device does with it while it is mapped.
  enum class Access {
    write,      // It finds what it last left there, so OpenGL must only have read since.
    read,       // It finds what OpenGL wrote, and changes nothing.
    read_write  // It finds what OpenGL wrote, and OpenGL will find what it writes.
  };

  // While this lives the buffer is the device's, and OpenGL must not use it. Work on the context's stream
  // comes after OpenGL's earlier commands, and before its later ones.
  class Mapping {
   public:
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    // Hands the buffer back. If that fails, the next `map` throws.
    ~Mapping();

    // In the context's memory, and perhaps elsewhere the next time. Empty after `release`.
    template <class T>
    std::span<T> as() const {
      return {static_cast<T*>(data_), data_ == nullptr ? 0 : buffer_.bytes() / sizeof(T)};
    }

    // As the destructor, but it throws.
    void release();

   private:
    friend class SharedBuffer;
    Mapping(SharedBuffer& buffer, Access access);

    SharedBuffer& buffer_;
    Access access_;
    void* data_;
  };

  // Makes an OpenGL buffer, filled with zeros. Throws InputError where no OpenGL context is current, and
  // DeviceError where it is older than 4.5 and lacks direct state access or buffer storage.
  SharedBuffer(const Context& context, std::size_t bytes, SharingPath path = SharingPath::automatic);
  // For a buffer of your own, which must outlive this and keep its storage.
  static SharedBuffer of(const Context& context, unsigned buffer, SharingPath path = SharingPath::automatic);
  // Not while it is mapped.
  SharedBuffer(SharedBuffer&& other) noexcept;
  SharedBuffer& operator=(SharedBuffer&& other) noexcept;
  ~SharedBuffer();

  [[nodiscard]] Mapping map(Access access = Access::write) { return {*this, access}; }

  // OpenGL's.
  unsigned name() const;
  std::size_t bytes() const;
  const Sharing& sharing() const;

 private:
  struct Impl;
  explicit SharedBuffer(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

// Reads level 0 of a GL_TEXTURE_2D of your own, which must outlive it and keep its storage. It has 1, 2 or 4
// channels, of 8-bit normalised values or 32-bit floats or integers.
class SharedTexture {
 public:
  SharedTexture(const Context& context, unsigned texture, SharingPath path = SharingPath::automatic);
  SharedTexture(SharedTexture&& other) noexcept;
  SharedTexture& operator=(SharedTexture&& other) noexcept;
  ~SharedTexture();

  // Fills `bytes()` of the context's memory, from the bottom row up and with no padding. On a GPU the work is
  // only queued on the context's stream.
  void read(std::span<std::byte> texels);

  int width() const;
  int height() const;
  std::size_t bytes() const;
  const Sharing& sharing() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// An OpenGL context with no window or display, current on this thread while it lives. It is on the EGL device
// that is the context's GPU, or else on another GPU, or else in software. Throws DeviceError with what to
// install.
class HeadlessGl {
 public:
  explicit HeadlessGl(const Context& context);
  HeadlessGl(const HeadlessGl&) = delete;
  HeadlessGl& operator=(const HeadlessGl&) = delete;
  ~HeadlessGl();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace headrace
