#include "view/draw/legend.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace headrace::view {
namespace {

constexpr int glyph_width = 5;
constexpr int glyph_height = 7;
constexpr int advance = glyph_width + 1;
constexpr std::string_view glyph_names = "0123456789.-+=et";
// clang-format off
constexpr std::array<std::string_view, glyph_height> glyph_rows = {
    " ###    #    ###   ###     #  #####   ##  #####  ###   ###                                 #    ",
    "#   #  ##   #   # #   #   ##  #      #        # #   # #   #               #                #    ",
    "#   #   #       #     #  # #  ####  #        #  #   # #   #               #   #####  ###  ####  ",
    "#   #   #      #    ##  #  #      # ####    #    ###   ####       ##### #####       #   #  #    ",
    "#   #   #     #       # #####     # #   #   #   #   #     #               #   ##### #####  #    ",
    "#   #   #    #    #   #    #  #   # #   #   #   #   #    #   ##           #         #      #  # ",
    " ###   ###  #####  ###     #   ###   ###    #    ###   ##    ##                      ###    ##  "};
// clang-format on

constexpr int label_count = 5;
constexpr int usual_label_length = 10;
// In dots.
constexpr int margin = 8;
constexpr int bar_width = 12;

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
// A bit for each dot of each row from the top, or else the bar.
uniform int glyph[7];
uniform bool is_bar;
in vec2 place;
out vec4 colour;
void main() {
  if (!is_bar && (glyph[6 - int(7 * place.y)] >> int(5 * place.x) & 1) == 0) discard;
  colour = vec4(is_bar ? texture(colours, (0.5 + 255 * place.y) / 256).rgb : vec3(0.15), 1);
})";

// The pixels of one side of a glyph's dot.
int dot_for(int height) { return std::max(1, height / 360); }

}  // namespace

std::vector<std::string> bar_labels(Range range) {
  if (range.low == range.high) return {fmt::format("{:.4g}", range.low + 0.0)};
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const double spread = range.high / size - range.low / size;
  const int digits = std::clamp(3 + static_cast<int>(-std::log10(spread / 2)), 3, 17);
  std::vector<std::string> labels;
  for (int i = 0; i < label_count; ++i) {
    const double value = std::lerp(range.low, range.high, i / (label_count - 1.0));
    const bool is_rounding = i > 0 && i + 1 < label_count && std::abs(value) < 1e-6 * size;
    // Thousands read better whole.
    labels.push_back(
        fmt::format("{:.{}g}", is_rounding ? 0 : value + 0.0,
                    size >= 1e3 && size < 1e5 ? std::max(digits, 4 + (size >= 1e4 ? 1 : 0)) : digits));
  }
  return labels;
}

Legend::Legend() : program_("", vertex_shader, fragment_shader) {}

int Legend::width_for(int height) {
  return dot_for(height) * (3 * margin + bar_width + usual_label_length * advance);
}

void Legend::draw(int width, int height, Range range, std::string_view caption) const {
  const int dot = dot_for(height);
  const int bar_left = width - dot * (margin + bar_width);
  const int bar_bottom = height / 8;
  const int bar_height = height - 2 * bar_bottom;
  program_.use();
  glUniform2i(program_["picture"], width, height);
  glUniform1i(program_["colours"], 1);
  glUniform1i(program_["is_bar"], GL_TRUE);
  glUniform4i(program_["rectangle"], bar_left, bar_bottom, dot * bar_width, bar_height);
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);

  glUniform1i(program_["is_bar"], GL_FALSE);
  const std::vector<std::string> labels = bar_labels(range);
  const auto count = static_cast<int>(labels.size());
  for (int i = 0; i < count; ++i) {
    const int rise = count == 1 ? bar_height / 2 : bar_height * i / (count - 1);
    draw_text(labels[i] + " -", bar_left - dot * (advance * (static_cast<int>(labels[i].size()) + 2) - 1),
              bar_bottom + rise - dot * glyph_height / 2, dot);
  }
  draw_text(caption, dot * margin, height - dot * (margin + glyph_height), dot);
}

void Legend::draw_text(std::string_view text, int left, int bottom, int dot) const {
  const GLint glyph_uniform = program_["glyph"];
  const GLint rectangle_uniform = program_["rectangle"];
  for (const char letter : text) {
    if (const std::size_t glyph = glyph_names.find(letter); glyph != std::string_view::npos) {
      std::array<GLint, glyph_height> rows{};
      for (int row = 0; row < glyph_height; ++row) {
        for (int x = 0; x < glyph_width; ++x)
          rows.at(row) |= glyph_rows.at(row)[glyph * advance + x] == '#' ? 1 << x : 0;
      }
      glUniform1iv(glyph_uniform, glyph_height, rows.data());
      glUniform4i(rectangle_uniform, left, bottom, dot * glyph_width, dot * glyph_height);
      glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    }
    left += dot * advance;
  }
}

}  // namespace headrace::view
