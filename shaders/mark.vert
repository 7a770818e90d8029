// A mark on the ground: scorched earth, a pool of acid, a ring, or the path of an order.
#include "effect.glsl"

out vec2 within, at;
flat out vec4 color;
flat out vec2 shape; // how ragged its edge is, and the radius of its hole

void main() {
  within = corner();
  vec2 ahead = vec2(sin(form.x), cos(form.x));
  at = place.xz + within.x * form.z * vec2(ahead.y, -ahead.x) + within.y * form.w * ahead;
  gl_Position = viewProjection * vec4(at.x, 0.0, at.y, 1.0);

  if (place.w == FIRE) {
    color = vec4(0.10, 0.05, 0.02, 0.6), shape = vec2(0.6, -1.0);
  } else if (place.w == POOL) {
    color = vec4(0.46, 0.72, 0.08, 0.75), shape = vec2(0.6, -1.0);
  } else {
    color = vec4(0.9, 0.85, 0.5, 0.9), shape = vec2(0.0, extra.y);
    if (place.w == PATH) color *= 0.6, within.y = 0.0;
  }
}
