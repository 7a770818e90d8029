// The HUD's panels and text, in pixels from the top left.

layout(location = 0) in vec2 place;
layout(location = 1) in vec4 color;

uniform vec2 viewport;

out vec4 shade;

void main() {
  shade = vec4(color.rgb * color.a, color.a);
  gl_Position = vec4((place / viewport * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
