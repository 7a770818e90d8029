// A unit's body, lit by the sun and the sky.
#include "crowd_vertex.glsl"

out vec4 shade;

void main() {
  vec3 facing = rotate(normal.xyz);
  vec3 sky = mix(vec3(0.40, 0.38, 0.36), vec3(0.62, 0.66, 0.76), 0.5 + 0.5 * facing.y);
  vec3 sun = vec3(0.66, 0.58, 0.44) * max(dot(facing, light), 0.0);
  shade = vec4(color.rgb * 2.0 * tint.rgb * (sky + sun), tint.a);
  gl_Position = viewProjection * vec4(position + posed(), 1.0);
}
