// The colour that the vertex shader gave, premultiplied by its alpha.

in vec4 shade;
out vec4 pixel;

void main() { pixel = shade; }
