// Assimp reads every file through here, so that each is held to the limit, loses its byte-order
// mark, and is named if it is missing.
#include <assimp/cfileio.h>
#include <assimp/postprocess.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "model/model.h"

typedef struct reader {
  const ks_job *job;
  const char *path;
  ks_bytes last; // Assimp opens a file again and again
  char last_path[1024];
  char missing[256]; // the first file that it lacked, since the last that it found
} reader;

typedef struct stream {
  struct aiFile calls;
  ks_bytes bytes;
  size_t at;
} stream;

ks_bytes ks_model_read(const ks_job *job, const char *path) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
  if (!file) return (ks_bytes){0};
  if (status.st_size > (off_t)KS_MODEL_MAX_MEGABYTES << 20)
    ks_job_refuse(job, "needs %s, which is over the limit of %d MB", path, KS_MODEL_MAX_MEGABYTES);
  void *data = ks_job_take(job, (size_t)status.st_size + 1, 1);
  size_t size = fread(data, 1, (size_t)status.st_size, file);
  (void)fclose(file);
  return (ks_bytes){data, size};
}

static size_t stream_read(struct aiFile *file, char *into, size_t size, size_t count) {
  stream *self = (stream *)file;
  size_t whole = size ? (self->bytes.size - self->at) / size : 0;
  if (whole > count) whole = count;
  memcpy(into, (const char *)self->bytes.data + self->at, whole * size);
  self->at += whole * size;
  return whole;
}

static size_t stream_tell(struct aiFile *file) { return ((stream *)file)->at; }

static size_t stream_size(struct aiFile *file) { return ((stream *)file)->bytes.size; }

static enum aiReturn stream_seek(struct aiFile *file, size_t offset, enum aiOrigin origin) {
  stream *self = (stream *)file;
  size_t to = offset + (origin == aiOrigin_CUR   ? self->at
                        : origin == aiOrigin_END ? self->bytes.size
                                                 : 0);
  if (to > self->bytes.size) return aiReturn_FAILURE;
  self->at = to;
  return aiReturn_SUCCESS;
}

static struct aiFile *open_file(struct aiFileIO *io, const char *path, const char *mode) {
  (void)mode;
  reader *self = (reader *)io->UserData;
  bool again = self->last.data && strcmp(path, self->last_path) == 0;
  ks_bytes bytes = again ? self->last : ks_model_read(self->job, path);
  if (!bytes.data) {
    if (!*self->missing) (void)snprintf(self->missing, sizeof self->missing, "%s", path);
    return NULL;
  }
  if (strcmp(path, self->path) != 0) *self->missing = '\0';
  self->last = bytes;
  (void)snprintf(self->last_path, sizeof self->last_path, "%s", path);

  const char *dot = strrchr(path, '.');
  bool binary = dot && strcmp(dot, ".bin") == 0;
  if (!binary && bytes.size >= 3 && memcmp(bytes.data, "\xEF\xBB\xBF", 3) == 0)
    bytes = (ks_bytes){(const char *)bytes.data + 3, bytes.size - 3};
  stream *opened = ks_job_take(self->job, 1, sizeof *opened);
  opened->bytes = bytes;
  opened->calls = (struct aiFile){.ReadProc = stream_read,
                                  .TellProc = stream_tell,
                                  .FileSizeProc = stream_size,
                                  .SeekProc = stream_seek};
  return &opened->calls;
}

static void close_file(struct aiFileIO *io, struct aiFile *file) {
  (void)io;
  (void)file;
}

// GlobalScale turns an FBX's units into metres. Assimp's own joining of vertices overlooks their
// bones, so levels.c does that.
const struct aiScene *ks_model_open(const ks_job *job, const char *path) {
  reader self = {.job = job, .path = path};
  struct aiFileIO io = {open_file, close_file, (aiUserData)&self};
  const struct aiScene *scene = aiImportFileEx(
      path, aiProcess_Triangulate | aiProcess_GlobalScale | aiProcess_TransformUVCoords, &io);
  if (*self.missing) ks_job_refuse(job, "needs the file %s, which is missing", self.missing);
  if (scene && scene->mRootNode) return scene;
  // Assimp takes a file that it cannot make out for an OBJ, and that reader's complaint misleads.
  const char *why = aiGetErrorString(), *dot = strrchr(path, '.');
  bool mistaken = strncmp(why, "OBJ", 3) == 0 && dot && strcasecmp(dot, ".obj") != 0;
  ks_job_refuse(job, "is cut short or damaged%s%s", mistaken ? "" : ": ", mistaken ? "" : why);
}
