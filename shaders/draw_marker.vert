// A square that faces the eye, for a dot or an image.
#include "draw.glsl"
#include "heights.glsl"
#include "draw_world.glsl"

layout(location = 0) in vec4 place;
layout(location = 1) in vec3 look; // the size, the colour and the alpha

uniform float aspect;

out vec2 within, uv;
flat out vec4 shade;
flat out float hole;

void main() {
  vec3 centre = placeOf(place);
  float size = max(look.x, 3.0 * metresToPixel(centre));
  within = corner() * 2.0 - 1.0, uv = vec2(corner().x, 1.0 - corner().y), hole = -1.0;
  shade = colorOf(look.y, look.x > 0.0 ? look.z : 0.0);
  gl_Position = nearer(centre + 0.5 * size * (within.x * aspect * right + within.y * up), size);
}
