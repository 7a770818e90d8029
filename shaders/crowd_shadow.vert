// A unit's shadow at the near and middle levels: its own mesh, flattened.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  shade = SHADOW * tint.a;
  gl_Position = viewProjection * vec4(position + flattened(posed()), 1.0);
  gl_Position += clearance(gl_Position);
}
