// The viewer's ground, at y = 0, and the sky. Lines every 10 m and 50 m give the scale.
#include "noise.glsl"

uniform vec3 eye;
uniform vec2 halfField;
uniform float pixelAngle;

in vec3 ray;
out vec4 pixel;

const vec3 GRASS = vec3(0.33, 0.44, 0.20), STRAW = vec3(0.52, 0.54, 0.27);
const vec3 EARTH = vec3(0.50, 0.43, 0.27);
const vec3 HAZE = vec3(0.78, 0.84, 0.86), SKY = vec3(0.42, 0.60, 0.84);
const vec3 HILLS = vec3(0.44, 0.56, 0.64);
const mat2 ASKEW = mat2(0.8, 0.6, -0.6, 0.8); // so that no octave lines up with another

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

  float broad = noise(ASKEW * at * 0.021), middle = noise(at * ASKEW * 0.13);
  float fine = (noise(ASKEW * at * 1.3) - 0.5) * max(1.0 - 1.3 * blur, 0.0);
  fine += (noise(at * ASKEW * 5.5) - 0.5) * max(1.0 - 5.5 * blur, 0.0);
  float dryness = 0.68 * broad + 0.32 * middle + 0.16 * fine;
  vec3 color = mix(GRASS, STRAW, dryness);
  color = mix(color, EARTH, 0.7 * smoothstep(0.64, 0.74, dryness)) * (1.0 + 0.1 * fine);

  vec2 beyond = abs(at) - halfField;
  float outside = max(beyond.x, beyond.y);
  float grid = outside < 0.0 ? 0.035 * lines(at, 10.0, blur) + 0.06 * lines(at, 50.0, blur) : 0.0;
  color += grid + 0.16 * max(1.0 - abs(outside) / (0.3 + blur), 0.0);
  color *= 1.0 - 0.22 * clamp(outside * 0.04, 0.0, 1.0);

  float haze = max(outside - 40.0, 0.0) + 0.1 * range;
  color = mix(color, HAZE, haze / (haze + 3.0 * halfField.x + 200.0));
  pixel = vec4(ray.y < 0.0 ? color : sky(), 1.0);
}
