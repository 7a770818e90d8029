// The colour of the ground, for the plain and for a map's terrain. It follows noise.glsl.

uniform vec3 tint; // the colour asked for, over the usual one
uniform vec2 halfField;

const vec3 GRASS = vec3(0.33, 0.44, 0.20), STRAW = vec3(0.52, 0.54, 0.27);
const vec3 EARTH = vec3(0.50, 0.43, 0.27), HAZE = vec3(0.78, 0.84, 0.86);
const mat2 ASKEW = mat2(0.8, 0.6, -0.6, 0.8); // so that no octave lines up with another

// `blur` is the metres to a pixel.
vec3 grass(vec2 at, float blur) {
  float broad = noise(ASKEW * at * 0.021), middle = noise(at * ASKEW * 0.13);
  float fine = (noise(ASKEW * at * 1.3) - 0.5) * max(1.0 - 1.3 * blur, 0.0);
  fine += (noise(at * ASKEW * 5.5) - 0.5) * max(1.0 - 5.5 * blur, 0.0);
  float dryness = 0.68 * broad + 0.32 * middle + 0.16 * fine;
  vec3 color = mix(GRASS, STRAW, dryness);
  return tint * mix(color, EARTH, 0.7 * smoothstep(0.64, 0.74, dryness)) * (1.0 + 0.1 * fine);
}

vec3 hazed(vec3 color, float haze) {
  return mix(color, HAZE, haze / (haze + (halfField.x < 1e9 ? 3.0 * halfField.x : 0.0) + 200.0));
}
