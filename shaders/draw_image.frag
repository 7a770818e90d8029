uniform sampler2D image; // premultiplied by its alpha

in vec2 uv;
flat in vec4 shade;
out vec4 pixel;

void main() { pixel = shade * texture(image, uv); }
