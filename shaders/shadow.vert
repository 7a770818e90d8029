// A unit's shadow: its mesh, flattened along the light onto the level of its feet.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  vec3 offset = posed();
  float height = max(offset.y, 0.0);
  vec3 flat_ = position + vec3(offset.x, 0.0, offset.z) - height / light.y * vec3(light.x, 0.0, light.z);
  gl_Position = viewProjection * vec4(flat_, 1.0);
  // Clear of the host's ground, by more where depth is coarser.
  gl_Position += viewProjection[1] * (0.01 + 0.001 * abs(gl_Position.w));
  shade = vec4(0.0, 0.01, 0.04, 0.3) * tint.a;
}
