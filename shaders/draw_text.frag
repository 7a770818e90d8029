uniform sampler2D sheet;

in vec2 texel;
flat in vec4 shade;
out vec4 pixel;

void main() { pixel = shade * texelFetch(sheet, ivec2(texel), 0).r; }
