// A ribbon that faces the eye, cut into pieces if it must follow the ground.
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

layout(location = 0) in vec4 start;
layout(location = 1) in vec3 finish;
layout(location = 2) in vec3 look; // the width, the colour and the alpha

uniform int pieces;

out vec4 shade;

void main() {
  vec3 from = placeOf(start), to = placeOf(vec4(finish, start.w));
  vec3 at = mix(from, to, (float(gl_VertexID / 6) + corner().y) / float(pieces));
  bool lying = max(start.y, finish.y) < -1e29;
  if (lying) at.y = heightAt(at.xz) + start.w;

  // Thinner than a pixel, it is drawn a pixel wide and fainter.
  float width = max(look.x, metresToPixel(at));
  shade = colorOf(look.y, look.z * sqrt(max(look.x, 0.0) / width));
  at += (corner().x - 0.5) * width * normalize(cross(to - from, eye - at) + 1e-9);
  gl_Position = nearer(at, lying ? width + cells.z : 0.0);
}
