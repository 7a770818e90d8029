// What the crowd's three compute passes share. Together they are a stable counting sort of one
// range of slots into buckets, one for each caste and level of detail:
//
//   crowd.comp        picks each slot's bucket, and sets the slot's bit in that bucket's row
//   crowd_count.comp  counts the bits before each word of a row, and fills in the draw commands
//   crowd_pose.comp   writes each unit's pose at its bucket's start, plus the bits before its own
//
// Setting bits and adding give one result in any order, so the same state gives the same image.
// Taking places with atomicAdd would reorder the units from frame to frame.

// A slot's word in Buckets has its bucket in the low byte, and its tint above that.
const uint HIDDEN = 0xffu;

// The layout that glMultiDrawElementsIndirect reads.
struct Command {
  uint indexCount, instanceCount, firstIndex, baseVertex, baseInstance;
};

uniform uint slots; // in this range

uint wordsPerRow() { return (slots + 31u) / 32u; }
