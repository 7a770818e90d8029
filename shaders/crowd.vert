// A unit's body, at the near and middle levels.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  shade = vec4(lit(), tint.a);
  gl_Position = viewProjection * vec4(position + posed(), 1.0);
}
