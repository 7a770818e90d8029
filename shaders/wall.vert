// The block that stands on a cell of cost 0: its top, and its four sides.
#include "noise.glsl"
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

layout(location = 0) in float index;

uniform vec2 wall; // its height and its colour

out vec4 shade;

const vec3 FACING[5] = vec3[](vec3(0, 1, 0), vec3(1, 0, 0), vec3(-1, 0, 0), vec3(0, 0, 1),
                              vec3(0, 0, -1));

void main() {
  vec2 cell = vec2(int(index) % int(cells.x), int(index) / int(cells.x));
  vec3 normal = FACING[gl_VertexID / 6], over = normal.y > 0.0 ? vec3(0, 0, 1) : vec3(0, 1, 0);
  vec2 within = corner() - 0.5;
  vec3 unit = 0.5 + 0.5 * normal + within.x * cross(over, normal) + within.y * over;
  vec2 at = (cell + unit.xz - 0.5 * cells.xy) * cells.z;
  float weathering = (0.88 + 0.16 * hash(cell)) * (0.7 + 0.3 * unit.y);
  shade = vec4(colorOf(wall.y, 1.0).rgb * lit(normal) * weathering, 1.0);
  float y = heightAt(at) + mix(-0.25 * cells.z, wall.x, unit.y);
  gl_Position = viewProjection * vec4(at.x, y, at.y, 1.0);
}
