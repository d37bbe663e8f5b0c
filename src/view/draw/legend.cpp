#include "view/draw/legend.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace headrace::view {
namespace {

// In dots.
constexpr int margin = 8;
constexpr int bar_width = 12;
constexpr int label_width = 76;

constexpr const char* vertex_shader = R"(
uniform ivec2 picture;
// Left, bottom, width and height in pixels.
uniform ivec4 rectangle;
out vec2 place;
void main() {
  place = vec2(gl_VertexID % 2, gl_VertexID / 2);
  gl_Position = vec4(2 * (rectangle.xy + place * rectangle.zw) / picture - 1, 0, 1);
})";

constexpr const char* fragment_shader = R"(
uniform sampler1D colours;
uniform sampler2D letters;
uniform ivec4 rectangle;
// A Legend::Paint.
uniform int kind;
uniform int tile;
in vec2 place;
out vec4 colour;
void main() {
  float ink = kind == 2 ? texelFetch(letters, ivec2((place + vec2(0, tile)) * rectangle.zw), 0).r : 1;
  colour = vec4(kind == 0 ? texture(colours, (0.5 + 255 * place.y) / 256).rgb : vec3(0.12), ink);
})";

// The legend grows in steps of this many pixels.
int dot_for(int height) { return std::max(1, height / 360); }

// Those that a value needs to differ from one `step` beside it, and at least `least`.
int digits_for(Range range, double step, int least) {
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const double whole = std::floor(std::log10(size)) + 1;
  // Thousands read better whole.
  return static_cast<int>(std::clamp<double>(
      std::max(whole - std::floor(std::log10(step) + 1e-9), whole <= 6 ? whole : 0), least, 17));
}

std::string end_label(std::string_view word, double value, Range range) {
  return fmt::format("{} {:.{}g}", word, value + 0.0,
                     digits_for(range, range.high / 100 - range.low / 100, 4));
}

}  // namespace

std::vector<BarTick> bar_ticks(Range range) {
  const double half = range.high / 2 - range.low / 2;
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  if (half < 1e-300 || half < 1e-14 * size) return {{0.5, fmt::format("{:.6g}", range.low + 0.0)}};
  // Three to eight fit.
  const double least_step = half / 3.75;
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  const double over = least_step / power;
  const double step = power * (over <= 1 ? 1 : over <= 2 ? 2 : over <= 5 ? 5 : 10);
  std::vector<BarTick> ticks;
  const auto last = static_cast<std::int64_t>(std::floor(range.high / step + 1e-6));
  for (auto i = static_cast<std::int64_t>(std::ceil(range.low / step - 1e-6)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    ticks.push_back({std::clamp((value / 2 - range.low / 2) / half, 0.0, 1.0),
                     fmt::format("{:.{}g}", value, digits_for(range, step, 1))});
  }
  return ticks;
}

Legend::Legend() : program_("", vertex_shader, fragment_shader) {}

int Legend::width_for(int height) { return dot_for(height) * (margin + bar_width + label_width); }

const Font& Legend::font_for(int height) {
  // Larger letters would not fit OpenGL's smallest textures.
  const int size = std::clamp(7 * dot_for(height), 8, 80);
  if (font_ && font_->size == size) return *font_;
  const Font& font = font_.emplace(size);
  letters_ = GlTexture::made_by(glCreateTextures, GL_TEXTURE_2D);
  glTextureStorage2D(letters_, 1, GL_R8, font.tile_width, font.tile_height * Font::tiles);
  glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
  glTextureSubImage2D(letters_, 0, 0, 0, font.tile_width, font.tile_height * Font::tiles, GL_RED,
                      GL_UNSIGNED_BYTE, font.ink.data());
  return font;
}

void Legend::draw(int width, int height, Range range, std::string_view caption) {
  const Font& font = font_for(height);
  const int dot = dot_for(height);
  const int right = width - dot * margin;
  const int bar_left = right - dot * bar_width;
  const int bar_bottom = height / 8;
  const int bar_height = height - 2 * bar_bottom;
  program_.use();
  glBindTextureUnit(2, letters_);
  glUniform2i(program_["picture"], width, height);
  glUniform1i(program_["colours"], 1);
  glUniform1i(program_["letters"], 2);
  glEnable(GL_BLEND);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
  paint(Paint::bar, bar_left, bar_bottom, dot * bar_width, bar_height);

  const auto draw_up_to = [&](const std::string& text, int end, int baseline) {
    draw_text(font, text, end - font.width_of(text), baseline);
  };
  const std::vector<BarTick> ticks = bar_ticks(range);
  for (const auto& [level, label] : ticks) {
    const int y = bar_bottom + static_cast<int>(std::lround(level * (bar_height - 1)));
    paint(Paint::mark, bar_left - 3 * dot, y, 3 * dot, (dot + 1) / 2);
    draw_up_to(label, bar_left - 6 * dot, y - font.size / 2);
  }
  if (ticks.size() > 1) {
    draw_up_to(end_label("max", range.high, range), right, bar_bottom + bar_height + font.size * 5 / 4);
    draw_up_to(end_label("min", range.low, range), right, bar_bottom - font.size * 9 / 4);
  }
  constexpr std::size_t longest_caption = 80;
  draw_text(font, caption.substr(0, longest_caption), dot * margin, height - dot * margin - font.size);
  glDisable(GL_BLEND);
}

void Legend::paint(Paint kind, int left, int bottom, int width, int height) const {
  glUniform1i(program_["kind"], static_cast<int>(kind));
  glUniform4i(program_["rectangle"], left, bottom, width, height);
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

void Legend::draw_text(const Font& font, std::string_view text, int left, int baseline) const {
  for (const char letter : text) {
    glUniform1i(program_["tile"], Font::tile_of(letter));
    paint(Paint::letter, left, baseline - font.baseline, font.tile_width, font.tile_height);
    left += font.advances.at(Font::tile_of(letter));
  }
}

}  // namespace headrace::view
