// The scene's shaders. They read the field's doubles where the solver left them, and make their vertices from
// their numbers.
#pragma once

namespace headrace::view::shaders {

inline constexpr const char* common = R"(
uniform usamplerBuffer field;
uniform sampler1D colours;
uniform int components;
// A value's level, from 0 to 1, is (value - low) * scale + offset.
uniform double low;
uniform double scale;
uniform float offset;
uniform ivec3 nodes;
// Half of the box, and a point in it from 0 to 1.
uniform vec3 extent;
uniform vec3 cut;
// The camera's, as columns.
uniform mat3 axes;
uniform vec2 lens;

double value_at(int index) { return packDouble2x32(texelFetch(field, index).xy); }

float level_of(int node) {
  double value = value_at(node * components);
  if (components == 1) return float((value - low) * scale) + offset;
  // Scaled first, so that no square overflows.
  double squares = 0;
  for (int i = 0; i < components; ++i) {
    double part = value_at(node * components + i) * scale;
    squares += part * part;
  }
  return float(sqrt(squares) - low * scale) + offset;
}

// Between the nodes, at a point of the box from 0 to 1.
float level_at(vec3 point) {
  vec3 place = clamp(point, 0, 1) * vec3(nodes - 1);
  ivec3 first = ivec3(place);
  vec3 rest = place - vec3(first);
  float level = 0;
  for (int corner = 0; corner < (nodes.z > 1 ? 8 : 4); ++corner) {
    ivec3 side = ivec3(corner, corner >> 1, corner >> 2) & 1;
    ivec3 node = min(first + side, nodes - 1);
    vec3 weights = mix(1 - rest, rest, vec3(side));
    level += weights.x * weights.y * weights.z * level_of((node.z * nodes.y + node.y) * nodes.x + node.x);
  }
  return level;
}

vec3 colour_of(float level) { return texture(colours, (0.5 + 255 * level) / 256).rgb; }

// Camera::distance.
const float eye_distance = 7;

vec4 in_perspective(vec3 seen) { return vec4(lens * seen.xy * eye_distance, -seen.z * 2, eye_distance - seen.z); }

vec4 projected(vec3 point) { return in_perspective(((2 * point - 1) * extent) * axes); }
)";

// A strip of triangles for each row of cells.
inline constexpr const char* surface_vertex = R"(
uniform ivec2 cells;
out vec3 point;
out vec3 normal;
void main() {
  vec2 step = 1 / vec2(cells);
  point = vec3(vec2(gl_VertexID / 2, gl_InstanceID + gl_VertexID % 2) * step, 0);
  vec2 before = max(point.xy - step, 0);
  vec2 after = min(point.xy + step, 1);
  vec2 rise = vec2(level_at(vec3(after.x, point.yz)) - level_at(vec3(before.x, point.yz)),
                   level_at(vec3(point.x, after.y, 0)) - level_at(vec3(point.x, before.y, 0)));
  normal = normalize(vec3(-rise * extent.z / ((after - before) * extent.xy), 1)) * axes;
  gl_Position = projected(vec3(point.xy, level_at(point)));
})";

inline constexpr const char* surface_fragment = R"(
in vec3 point;
in vec3 normal;
out vec4 colour;
void main() {
  float light = abs(dot(normalize(normal), normalize(vec3(-0.4, 0.6, 0.7))));
  colour = vec4(colour_of(level_at(point)) * (0.55 + 0.45 * light), 1);
})";

// A square across each axis. They are not lit, so that their colours are the bar's.
inline constexpr const char* slices_vertex = R"(
out vec3 point;
void main() {
  point[gl_InstanceID] = cut[gl_InstanceID];
  point[(gl_InstanceID + 1) % 3] = gl_VertexID % 2;
  point[(gl_InstanceID + 2) % 3] = gl_VertexID / 2;
  gl_Position = projected(point);
})";

inline constexpr const char* slices_fragment = R"(
in vec3 point;
out vec4 colour;
void main() { colour = vec4(colour_of(level_at(point)), 1); })";

inline constexpr const char* points_vertex = R"(
layout(location = 0) in vec3 point;
uniform bool is_flat;
uniform float point_pixels;
flat out float level;
void main() {
  level = level_of(gl_VertexID);
  // The corner that faces the eye is cut away, to show the inside.
  bool is_hidden = !is_flat && all(greaterThan((point - cut) * sign(axes[2]), vec3(0)));
  gl_Position = is_hidden ? vec4(0, 0, 2, 1) : projected(is_flat ? vec3(point.xy, level) : point);
  gl_PointSize = point_pixels;
})";

inline constexpr const char* points_fragment = R"(
uniform float point_pixels;
flat in float level;
out vec4 colour;
void main() {
  float edge = point_pixels < 4 ? 0 : length(2 * gl_PointCoord - 1);
  if (edge > 1) discard;
  colour = vec4(colour_of(level) * (edge > 0.8 ? 0.75 : 1), 1);
})";

// Four lines along each axis, and with more instances the outlines of the slices.
inline constexpr const char* box_vertex = R"(
void main() {
  int axis = gl_InstanceID % 3;
  int outline = gl_InstanceID / 3;
  vec3 point;
  point[axis] = gl_VertexID % 2;
  point[(axis + 1) % 3] = outline == 1 ? cut[(axis + 1) % 3] : gl_VertexID / 2 % 2;
  point[(axis + 2) % 3] = outline == 2 ? cut[(axis + 2) % 3] : gl_VertexID / (outline == 1 ? 2 : 4) % 2;
  gl_Position = projected(point);
})";

inline constexpr const char* box_fragment = R"(
out vec4 colour;
void main() { colour = vec4(0.55, 0.55, 0.55, 1); })";

}  // namespace headrace::view::shaders
