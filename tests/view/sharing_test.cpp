#include <numeric>

#include "headrace/headrace.hpp"
#include "runtime/buffer.hpp"
#include "support/errors.hpp"
#include "view/gl.hpp"
#include "view/with_gl.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;

std::vector<double> ramp(std::size_t size, double first) {
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<double> seen_by_gl(GLuint buffer, std::size_t size) {
  std::vector<double> values(size);
  glGetNamedBufferSubData(buffer, 0, static_cast<GLsizeiptr>(sizeof(double) * size), values.data());
  return values;
}

class Shared : public WithGl {
 protected:
  template <class T>
  std::vector<T> download(std::span<T> values) const {
    return to_host(*device_of(context()), values.data(), std::ssize(values));
  }
  void upload(std::span<double> to, const std::vector<double>& values) const {
    DeviceVector(context(), values).copy_to(to);
  }
};
RUN_ON_EACH_DEVICE(Shared);

TEST_P(Shared, BufferGivesOpenGlEachFrameAndKeepsItForTheDevice) {
  // The larger is copied in several pieces.
  for (const std::size_t size : {1, 2'500'001}) {
    for (const SharingPath path : paths()) {
      SharedBuffer buffer(context(), sizeof(double) * size, path);
      EXPECT_EQ(buffer.sharing().path, path);
      std::vector<double> last(size, 0);
      const view::GlBuffer frames = view::make_buffer(3 * buffer.bytes(), nullptr, 0);
      std::vector<double> expected;
      for (int frame = 0; frame < 3; ++frame) {
        {
          const SharedBuffer::Mapping mapping = buffer.map();
          EXPECT_TRUE(download(mapping.as<double>()) == last);
          last = ramp(size, 10 * frame + 1);
          upload(mapping.as<double>(), last);
        }
        // Only queued, as a draw would be.
        const auto bytes = static_cast<GLsizeiptr>(buffer.bytes());
        glCopyNamedBufferSubData(buffer.name(), frames, 0, frame * bytes, bytes);
        expected.insert(expected.end(), last.begin(), last.end());
      }
      EXPECT_TRUE(seen_by_gl(frames, 3 * size) == expected);
      EXPECT_EQ(buffer.sharing().host_bytes, path == SharingPath::shared ? 0 : 3 * buffer.bytes());
      EXPECT_EQ(glGetError(), GL_NO_ERROR);
    }
  }
}

TEST_P(Shared, BufferOfTheUsersGivesTheDeviceWhatOpenGlWrote) {
  constexpr std::size_t size = 1000;
  constexpr GLsizeiptr bytes = sizeof(double) * size;
  std::vector<SharingPath> all = paths();
  all.push_back(SharingPath::automatic);
  for (const SharingPath path : all) {
    const auto own = view::GlBuffer::made_by(glCreateBuffers);
    glNamedBufferData(own, bytes, ramp(size, 1).data(), GL_DYNAMIC_DRAW);
    {
      SharedBuffer buffer = SharedBuffer::of(context(), own, path);
      EXPECT_EQ(buffer.sharing().reason.empty(), buffer.sharing().path == SharingPath::shared);
      EXPECT_EQ(download(buffer.map().as<double>()), ramp(size, 1));
      glNamedBufferSubData(own, 0, bytes, ramp(size, 2).data());
      EXPECT_EQ(download(buffer.map(SharedBuffer::Access::read).as<double>()), ramp(size, 2));
      glNamedBufferSubData(own, 0, bytes, ramp(size, 3).data());
      const SharedBuffer::Mapping both = buffer.map(SharedBuffer::Access::read_write);
      EXPECT_EQ(download(both.as<double>()), ramp(size, 3));
      upload(both.as<double>(), ramp(size, 4));
    }
    EXPECT_EQ(seen_by_gl(own, size), ramp(size, 4));
  }
}

TEST_P(Shared, BufferTakesASolversX) {
  const HostCsr a = gallery_matrix("poisson2d", 50);
  Solver solver(Matrix(context(), a.view()));
  const std::vector<double> b = ramp(a.rows, 0);
  std::vector<double> expected(a.rows);
  ASSERT_TRUE(solver.solve(b, expected).converged());
  for (const SharingPath path : paths()) {
    SharedBuffer x(context(), sizeof(double) * a.rows, path);
    solver.solve(b, x.map().as<double>());
    EXPECT_EQ(seen_by_gl(x.name(), a.rows), expected);
  }
}

TEST_P(Shared, TextureGivesTheDeviceWhatOpenGlDrew) {
  constexpr int columns = 5;
  constexpr int rows = 3;
  for (const SharingPath path : paths()) {
    const auto texture = view::GlTexture::made_by(glCreateTextures, GL_TEXTURE_2D);
    glTextureStorage2D(texture, 1, GL_RG32F, columns, rows);
    const auto frame = view::GlObject<view::GlKind::framebuffer>::made_by(glCreateFramebuffers);
    glNamedFramebufferTexture(frame, GL_COLOR_ATTACHMENT0, texture, 0);
    SharedTexture shared(context(), texture, path);
    const Buffer<float> texels(*device_of(context()), Count{2} * columns * rows);
    for (const float first : {1.5F, -7.0F}) {
      std::array<float, 4> colour = {first, 2, 0, 0};
      glClearNamedFramebufferfv(frame, GL_COLOR, 0, colour.data());
      glTextureSubImage2D(texture, 0, 3, 2, 1, 1, GL_RG, GL_FLOAT, std::array<float, 2>{8, 9}.data());
      shared.read(std::as_writable_bytes(texels.span()));
      std::vector<float> expected;
      for (int i = 0; i < columns * rows; ++i)
        expected.insert(expected.end(), {i == 13 ? 8 : first, i == 13 ? 9.0F : 2});
      EXPECT_EQ(texels.to_host(), expected);
    }
  }
}

TEST_P(Shared, TextureHasNoPaddingAndLeavesTheUsersSettings) {
  const std::vector<std::uint8_t> given = {1, 2, 3, 4, 5, 6};
  const auto texture = view::GlTexture::made_by(glCreateTextures, GL_TEXTURE_2D);
  glTextureStorage2D(texture, 1, GL_R8, 3, 2);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  glTextureSubImage2D(texture, 0, 0, 0, 3, 2, GL_RED, GL_UNSIGNED_BYTE, given.data());
  glPixelStorei(GL_PACK_ROW_LENGTH, 77);
  for (const SharingPath path : {paths().back(), SharingPath::copy, SharingPath::automatic}) {
    const Buffer<std::uint8_t> texels(*device_of(context()), 6);
    SharedTexture(context(), texture, path).read(std::as_writable_bytes(texels.span()));
    EXPECT_EQ(texels.to_host(), given);
  }
  GLint length = 0;
  glGetIntegerv(GL_PACK_ROW_LENGTH, &length);
  EXPECT_EQ(length, 77);
}

TEST_P(Shared, ObjectsRefuseMisuse) {
  EXPECT_THAT([&] { SharedBuffer(context(), 0); }, fails_with("0 bytes"));
  EXPECT_THROW(SharedBuffer(context(), std::size_t{1} << 50), OutOfMemory);
  EXPECT_THAT([&] { SharedBuffer::of(context(), 999); }, fails_with("not an OpenGL buffer"));
  EXPECT_THAT([&] { SharedTexture(context(), 999); }, fails_with("not a GL_TEXTURE_2D"));
  const auto texture = view::GlTexture::made_by(glCreateTextures, GL_TEXTURE_2D);
  glTextureStorage2D(texture, 1, GL_RGB8, 4, 4);
  EXPECT_THAT([&] { SharedTexture(context(), texture); }, fails_with("1, 2 or 4 channels"));
  SharedBuffer buffer(context(), 8);
  const SharedBuffer::Mapping mapping = buffer.map();
  EXPECT_THAT([&] { buffer.map().release(); }, fails_with("mapped already"));
}

TEST(SharedBuffer, NeedsAContextAndSaysWhyItCopies) {
  const Context cpu({.device = "cpu"});
  EXPECT_THAT([&] { SharedBuffer(cpu, 8); }, fails_with("no OpenGL context is current"));
  {
    const HeadlessGl outer(cpu);
    const SharedBuffer buffer(cpu, 8);
    EXPECT_THAT(buffer.sharing().reason, HasSubstr("on the CPU"));
    EXPECT_THAT([&] { SharedBuffer(cpu, 8, SharingPath::shared); }, fails_with<DeviceError>("on the CPU"));
    {
      const HeadlessGl inner(cpu);
      EXPECT_EQ(glIsBuffer(buffer.name()), GL_FALSE);
    }
    EXPECT_EQ(glIsBuffer(buffer.name()), GL_TRUE);
  }
  EXPECT_THAT([&] { SharedBuffer(cpu, 8); }, fails_with("no OpenGL context is current"));
}

}  // namespace
}  // namespace headrace::testing
