// One glyph, copied from the sheet pixel for pixel.
#include "draw.glsl"

layout(location = 0) in vec4 box; // x, y, width and height
layout(location = 1) in vec2 source;

uniform vec2 color;

out vec2 texel;
flat out vec4 shade;

void main() {
  texel = source + corner() * box.zw;
  shade = colorOf(color.x, color.y);
  gl_Position = onScreen(box.xy + corner() * box.zw);
}
