// CUDA's side: an object is registered once, and mapped for each use.
#include "view/share/link.hpp"

// After libepoxy's header, which stands in for OpenGL's.
#include <algorithm>
#include <array>

#include <cuda_gl_interop.h>

#include "runtime/cuda/cuda_device.hpp"

namespace headrace::view::cuda {
namespace {

using gpu::check;

class SharingLink final : public Link {
 public:
  SharingLink(Device& device, const GlResource& resource) : stream_(gpu::stream_of(device)) {
    cudaGraphicsResource_t registered = nullptr;
    check(resource.is_texture
              ? cudaGraphicsGLRegisterImage(&registered, resource.name, GL_TEXTURE_2D,
                                            cudaGraphicsRegisterFlagsReadOnly)
              : cudaGraphicsGLRegisterBuffer(&registered, resource.name, cudaGraphicsRegisterFlagsNone),
          "register OpenGL's memory");
    resource_.reset(registered);
  }

  void* map(Access access) override {
    take();
    void* data = nullptr;
    std::size_t bytes = 0;
    const cudaError_t error = cudaGraphicsResourceGetMappedPointer(&data, &bytes, resource_.get());
    if (error != cudaSuccess) unmap(access);
    check(error, "map OpenGL's buffer");
    return data;
  }

  void unmap(Access /*access*/) override {
    cudaGraphicsResource_t resource = resource_.get();
    check(cudaGraphicsUnmapResources(1, &resource, stream_), "give memory back to OpenGL");
  }

  void read(const TextureShape& shape, void* texels) override {
    take();
    cudaArray_t array = nullptr;
    cudaError_t error = cudaGraphicsSubResourceGetMappedArray(&array, resource_.get(), 0, 0);
    if (error == cudaSuccess)
      error = cudaMemcpy2DFromArrayAsync(texels, shape.row_bytes(), array, 0, 0, shape.row_bytes(),
                                         shape.height, cudaMemcpyDefault, stream_);
    unmap(Access::read);
    check(error, "read OpenGL's texture");
  }

 private:
  void take() {
    cudaGraphicsResource_t resource = resource_.get();
    check(cudaGraphicsMapResources(1, &resource, stream_), "take memory from OpenGL");
  }

  cudaStream_t stream_;
  gpu::Owned<cudaGraphicsResource_t, cudaGraphicsUnregisterResource> resource_;
};

}  // namespace

std::unique_ptr<Link> sharing_link(Device& device, const GlResource& resource) {
  return std::make_unique<SharingLink>(device, resource);
}

bool drives_the_current_gl(Device& device) {
  std::array<int, max_local_parts> ordinals{};
  unsigned count = 0;
  if (cudaGLGetDevices(&count, ordinals.data(), ordinals.size(), cudaGLDeviceListAll) != cudaSuccess) {
    cudaGetLastError();
    return false;
  }
  return std::count(ordinals.begin(), ordinals.begin() + count, gpu::cuda_device(device).ordinal()) > 0;
}

std::shared_ptr<void> pin_in_place(void* memory, std::size_t bytes) {
  if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) == cudaSuccess)
    return {memory, cudaHostUnregister};
  cudaGetLastError();
  return nullptr;
}

}  // namespace headrace::view::cuda
