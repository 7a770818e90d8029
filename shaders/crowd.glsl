// What the crowd's three compute passes share. Together they are a stable counting sort of one
// range of slots into buckets, one for each caste at the near level of detail, then the same for
// the middle and the far:
//
//   crowd.comp        picks each slot's bucket, and sets the slot's bit in that bucket's row
//   crowd_count.comp  counts the bits before each word of a row, and fills in the draw commands
//   crowd_pose.comp   writes each unit's pose at its bucket's start, plus the bits before its own
//
// Setting bits and adding give one result in any order, so the same state gives the same image.
// Taking places with atomicAdd would reorder the units from frame to frame.

const uint HIDDEN = 0xffffffffu;

// By kind. `index` is its place among the table's castes, or -1 if it is not one of them.
struct Caste {
  float index;
  float size;   // its largest extent
  float reach;  // no vertex is farther from the unit's position, in any pose
  float flank;  // half its width
};

// The layout that glMultiDrawElementsIndirect reads.
struct Command {
  uint indexCount, instanceCount, firstIndex, baseVertex, baseInstance;
};

uniform uint slots; // in this range

uint wordsPerRow() { return (slots + 31u) / 32u; }

uniform mat4 viewProjection;
uniform float pixelsPerMetre; // at a clip w of 1

float pixelsAcross(vec3 position, float size) {
  return size * pixelsPerMetre / max((viewProjection * vec4(position, 1.0)).w, 1e-6);
}

// How far an attack carries a unit forward, as a share of its size.
const float LUNGE = 0.18;
