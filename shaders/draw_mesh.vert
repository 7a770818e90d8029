// A mesh that stands still, once for each row.
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

layout(location = 0) in vec3 rest;
layout(location = 1) in vec2 source;
layout(location = 2) in vec4 normal;
layout(location = 3) in vec4 color; // its alpha is 0 for no texture, and 1 for one with holes

layout(location = 4) in vec4 place;
layout(location = 5) in vec4 pose; // the heading, the pitch, the scale and the tint

out vec2 uv;
out vec4 shade;

void main() {
  vec2 s = sin(pose.xy), c = cos(pose.xy);
  mat3 turn = mat3(c.x, 0.0, -s.x, -s.x * s.y, c.y, -c.x * s.y, s.x * c.y, s.y, c.x * c.y);
  vec3 tint = pose.w > 0.0 ? colorOf(pose.w, 1.0).rgb : vec3(1.0);
  uv = source;
  shade = vec4(color.rgb * tint * lit(turn * normal.xyz), color.a);
  gl_Position = viewProjection * vec4(placeOf(place) + turn * rest * pose.z, 1.0);
}
