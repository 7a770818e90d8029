// A unit's body, at the near and middle levels.
#include "crowd_vertex.glsl"

out vec4 shade;
#ifdef TEXTURED
out vec3 place; // in the texture, and how to use it
#endif

void main() {
  vec3 point, facing;
  animate(false, point, facing);
  shade = vec4(lit(facing), tint.a);
#ifdef TEXTURED
  place = vec3(uv, color.a);
#endif
  gl_Position = viewProjection * vec4(position + placed(point), 1.0);
}
