// A unit at the far level, shadow and all. For so few triangles an instance costs more than they
// do, so the shadow is not a second one. It is the mesh's first triangle, which has normal.w set
// and stands across the light before it is flattened.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  vec3 point, facing;
  animate(true, point, facing);
  bool shadow = normal.w > 0.5;
#ifdef MODEL
  vec2 upright = vec2(uv.x, uv.y * point.y); // its tip follows the head, so a corpse has little
#else
  vec2 upright = rest.xy;
#endif
  vec2 across = normalize(vec2(light.z, -light.x) + 1e-6) * upright.x;
  vec3 offset = shadow ? flattened(vec3(across.x, upright.y, across.y) * stature.x) : placed(point);
  shade = (shadow ? SHADOW : vec4(lit(facing), 1.0)) * tint.a;
  gl_Position = viewProjection * vec4(position + offset, 1.0);
  if (shadow) gl_Position += clearance(gl_Position);
}
