// A unit's shadow at the near and middle levels: its own mesh, flattened.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  vec3 point, facing;
  animate(false, point, facing);
  shade = SHADOW * tint.a;
  gl_Position = viewProjection * vec4(position + flattened(placed(point)), 1.0);
  gl_Position += clearance(gl_Position);
}
