// A disc or a ring: a square that is cut into pieces, so that it lies on the ground.
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

layout(location = 0) in vec4 circle; // radius, x, z and thickness
layout(location = 1) in vec2 color;

uniform int pieces; // along each side

out vec2 within;
flat out vec4 shade;
flat out float hole;

void main() {
  int piece = gl_VertexID / 6;
  float radius = max(circle.x, 0.0);
  within = (vec2(piece % pieces, piece / pieces) + corner()) * 2.0 / float(pieces) - 1.0;
  shade = colorOf(color.x, color.y);
  hole = circle.w > 0.0 ? 1.0 - circle.w / radius : -1.0;
  vec2 at = circle.yz + within.yx * radius;
  float sag = cells.x * cells.y > 1.0 ? 0.25 * max(cells.z, radius / float(pieces)) : 0.0;
  gl_Position = nearer(vec3(at.x, heightAt(at), at.y), sag);
}
