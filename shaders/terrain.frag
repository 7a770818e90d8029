#include "noise.glsl"
#include "grass.glsl"

uniform sampler2D costs;
uniform vec3 cells, eye;
uniform float focal;

in vec3 at, light;
out vec4 pixel;

const vec3 MUD = vec3(0.30, 0.24, 0.16);

void main() {
  vec3 sight = at - eye;
  float range = length(sight), blur = range / focal * inversesqrt(abs(sight.y) / range + 1e-3);
  ivec2 cell = clamp(ivec2(at.xz / cells.z + 0.5 * cells.xy), ivec2(0), ivec2(cells.xy) - 1);
  float cost = max(255.0 * texelFetch(costs, cell, 0).r, 1.0);
  vec3 color = mix(grass(at.xz, blur), MUD, 0.9 - 0.9 / cost) * light;
  pixel = vec4(hazed(color, 0.1 * range), 1.0);
}
