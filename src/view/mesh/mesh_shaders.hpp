// The shaders of a mesh's surface and cut, which follow shaders::common.
#pragma once

namespace headrace::view::shaders {

inline constexpr const char* mesh_vertex = R"(
uniform samplerBuffer points;
uniform usamplerBuffer facets;
uniform bool is_cut;
uniform bool is_of_cells;
// A point p stays where dot(plane, (p, 1)) is positive.
uniform vec4 plane;
// From the field's units to the scene's.
uniform double warp;
uniform vec3 normal;
uniform float shrink;
out vec3 seen;
// 0 along the sides that are edges of the cell.
noperspective out vec3 inwards;
centroid out float level;
out float gl_ClipDistance[1];

vec3 point_of(int node) { return texelFetch(points, node).xyz; }

vec3 moved(int node) {
  vec3 shift = vec3(0);
  for (int i = 0; i < min(components, 3) && warp != 0; ++i) shift[i] = float(warp * value_at(node * components + i));
  if (any(isnan(shift)) || any(isinf(shift))) shift = vec3(0);
  return point_of(node) + (components == 1 ? shift.x * normal : shift);
}

void main() {
  int corner = gl_VertexID % 3;
  int first = (is_cut ? 2 : 1) * (gl_VertexID / 3);
  uvec4 facet = texelFetch(facets, first);
  int node = int(facet[corner]);
  // The plane cuts the mesh at rest, so a warped cut stays on the same material.
  float height = dot(plane, vec4(point_of(node), 1));
  vec3 point = moved(node);
  level = components == 0 ? 0 : level_of(is_of_cells ? int(facet.w >> 3) : node);
  if (is_cut) {
    int other = int(texelFetch(facets, first + 1)[corner]);
    float share = height / (height - dot(plane, vec4(point_of(other), 1)));
    point = mix(point, moved(other), share);
    if (components > 0 && !is_of_cells) level = mix(level, level_of(other), share);
  }
  gl_ClipDistance[0] = is_cut ? 1 : height;
  for (int side = 0; side < 3; ++side) inwards[side] = side == corner || (facet.w >> side & 1u) == 0u ? 1 : 0;
  seen = shrink * point * axes;
  gl_Position = in_perspective(seen);
})";

inline constexpr const char* mesh_fragment = R"(
uniform bool is_cut;
// In pixels, on each side. It is 0 for none.
uniform float edge_width;
in vec3 seen;
noperspective in vec3 inwards;
centroid in float level;
out vec4 colour;
void main() {
  vec3 across = cross(normalize(dFdx(seen)), normalize(dFdy(seen)));
  float facing = dot(across, across) > 0 ? dot(normalize(across), normalize(vec3(-0.15, 0.56, 0.815))) : 1;
  // A face that looks at the eye has the bar's own colours, and so has a cut.
  float light = is_cut ? 1 : min(0.52 + 0.6 * abs(facing), 1);
  vec3 paint = components == 0 ? vec3(0.72, 0.78, 0.85) : isnan(level) || isinf(level) ? vec3(0.7) : colour_of(level);
  vec3 slopes = sqrt(dFdx(inwards) * dFdx(inwards) + dFdy(inwards) * dFdy(inwards)) + 1e-6;
  vec3 pixels = inwards / slopes;
  // The edges of cells that are only a few pixels wide fade, since they would blacken the field.
  float strength = edge_width > 0 ? clamp(0.06 / max(slopes.x, max(slopes.y, slopes.z)), 0.15, 0.7) : 0;
  float line = strength * clamp(edge_width + 0.5 - min(pixels.x, min(pixels.y, pixels.z)), 0, 1);
  colour = vec4(paint * light * (1 - line), 1);
})";

}  // namespace headrace::view::shaders
