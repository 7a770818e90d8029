// A rectangle, a line or an image on the screen.
#include "draw.glsl"

uniform vec2 origin, across, down, color; // the last is 0xRRGGBB and an alpha

out vec2 uv;
flat out vec4 shade;

void main() {
  uv = corner();
  shade = colorOf(color.x, color.y);
  gl_Position = onScreen(origin + uv.x * across + uv.y * down);
}
