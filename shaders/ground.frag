// The plain, at y = 0, and the sky. On a field, lines every 10 m and 50 m give the scale.
#include "noise.glsl"
#include "grass.glsl"

uniform vec3 eye;
uniform float pixelAngle;

in vec3 ray;
out vec4 pixel;

const vec3 SKY = vec3(0.42, 0.60, 0.84), HILLS = vec3(0.44, 0.56, 0.64);

// 1 on a line, a pixel wide, and nothing once the lines are too close to tell apart.
float lines(vec2 at, float spacing, float blur) {
  vec2 gap = abs(fract(at / spacing + 0.5) - 0.5) * spacing;
  return max(1.0 - min(gap.x, gap.y) / blur, 0.0) * clamp(1.5 - 12.0 * blur / spacing, 0.0, 1.0);
}

// With two lines of hills on the horizon, folded out of triangle waves.
vec3 sky() {
  vec3 towards = ray * inversesqrt(dot(ray.xz, ray.xz) + 1e-6);
  float bearing = towards.x + 0.6 * towards.z;
  vec4 waves = abs(fract(bearing * vec4(2.3, 6.1, 3.7, 13.0) + towards.z * 1.7) - 0.5);
  vec2 ridges = waves.xz * vec2(0.06, 0.03) + waves.yw * vec2(0.02, 0.006) + 0.006 * waves.wy;
  vec2 under = clamp((ridges - towards.y) / pixelAngle, 0.0, 1.0);
  vec3 color = mix(HAZE, SKY, min(2.5 * towards.y, 1.0));
  return mix(color, HILLS, (under.x + under.y) * min(22.0 * towards.y, 0.4));
}

void main() {
  float fall = max(-ray.y, 1e-4), range = eye.y / fall;
  vec2 at = eye.xz + ray.xz * range;
  float blur = range * pixelAngle * inversesqrt(fall); // the metres to a pixel

  vec3 color = grass(at, blur);

  vec2 beyond = abs(at) - halfField;
  float outside = max(beyond.x, beyond.y);
  float grid = outside < 0.0 ? 0.035 * lines(at, 10.0, blur) + 0.06 * lines(at, 50.0, blur) : 0.0;
  color += grid + 0.16 * max(1.0 - abs(outside) / (0.3 + blur), 0.0);
  color *= 1.0 - 0.22 * clamp(outside * 0.04, 0.0, 1.0);

  color = hazed(color, max(outside - 40.0, 0.0) + 0.1 * range);
  pixel = vec4(ray.y < 0.0 ? color : sky(), 1.0);
}
