// A nav map's ground: an instance is one row of quads between the centres of cells. The outermost
// vertices drop to level 0. Along a side with more cells than there are quads, those near the
// camera's target are a cell wide and the others ever wider.
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

uniform vec2 quads, focus;

out vec3 at, light;

void main() {
  vec2 k = vec2(gl_VertexID >> 1, gl_InstanceID + (gl_VertexID & 1)), away = k - 0.5 * quads;
  vec2 beyond = max(4.0 * abs(away) / quads - 1.0, 0.0);
  vec2 spread = floor(focus + away + sign(away) * beyond * beyond * beyond * cells.xy);
  vec2 cell = mix(k - 2.0, spread, greaterThan(cells.xy + 3.0, quads));
  cell = clamp(cell, vec2(-0.5), cells.xy - 0.5);

  ivec2 own = ivec2(cell), x = ivec2(1, 0), z = ivec2(0, 1);
  at.xz = (cell + 0.5 - 0.5 * cells.xy) * cells.z, at.y = heightOf(own);
  if (min(k.x, k.y) == 0.0 || k.x == quads.x || k.y == quads.y) at.y = min(at.y, 0.0);

  // Level ground has the colour of the plain round it, and slopes are exaggerated to be seen.
  vec3 normal = normalize(vec3(heightOf(own - x) - heightOf(own + x), 1.2 * cells.z,
                               heightOf(own - z) - heightOf(own + z)));
  light = lit(normal) / lit(vec3(0.0, 1.0, 0.0));
  gl_Position = viewProjection * vec4(at, 1.0);
}
