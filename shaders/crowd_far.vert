// A unit at the far level, shadow and all. For so few triangles an instance costs more than they
// do, so the shadow is not a second one. It is the mesh's first triangle, which has normal.w set
// and stands across the light before it is flattened.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  bool shadow = normal.w > 0.5;
  vec2 across = normalize(vec2(light.z, -light.x) + 1e-6) * rest.x;
  vec3 offset = shadow ? flattened(vec3(across.x, rest.y, across.y) * motion.z) : posed();
  shade = (shadow ? SHADOW : vec4(lit(), 1.0)) * tint.a;
  gl_Position = viewProjection * vec4(position + offset, 1.0);
  if (shadow) gl_Position += clearance(gl_Position);
}
