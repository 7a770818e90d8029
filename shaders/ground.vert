// One triangle over the whole picture, with the ray from the eye through each corner.

uniform vec3 forward, right, up;
uniform vec2 reach; // to the picture's edges, one metre ahead

out vec3 ray;

void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
  ray = forward + corner.x * reach.x * right + corner.y * reach.y * up;
  gl_Position = vec4(corner, 0.0, 1.0);
}
