in vec2 within;
flat in vec4 color;
flat in float roundness;
out vec4 pixel;

void main() { pixel = color * (1.0 - roundness * smoothstep(0.3, 1.0, dot(within, within))); }
