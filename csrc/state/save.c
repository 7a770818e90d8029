#include "state/save.h"

#include <inttypes.h>
#include <string.h>

#include "state/digest.h"

// Version 1 is that of battles' first saves, which game.sim.battle reads itself.
#define MAGIC "KESSREL\x1a"
#define VERSION 2

typedef struct header {
  char magic[8];
  uint32_t version, head_size;
  uint64_t checksum; // of the rest of the header, and the directory
  uint64_t size;
} header;

_Static_assert(sizeof(header) == KS_SAVE_HEADER, "a header has no padding");

static uint64_t checksum(const unsigned char *head, size_t size) {
  return ks_digest(head + offsetof(header, size), size - offsetof(header, size), 0);
}

size_t ks_save_head_size(const ks_entry *entries, int32_t count) {
  size_t size = sizeof(header);
  for (int32_t k = 0; k < count; k++)
    size += strlen(entries[k].name) + strlen(entries[k].type) + 2 + 2 * sizeof(uint64_t);
  return size;
}

static unsigned char *put(unsigned char *to, const void *bytes, size_t size) {
  return (unsigned char *)memcpy(to, bytes, size) + size;
}

void ks_save_start_head(ks_entry *entries, int32_t count, unsigned char *to) {
  to += sizeof(header);
  for (ks_entry *entry = entries; entry < entries + count; entry++) {
    to = put(to, entry->name, strlen(entry->name) + 1);
    entry->place = put(to, entry->type, strlen(entry->type) + 1);
    to = entry->place + 2 * sizeof(uint64_t);
  }
}

uint64_t ks_save_finish_head(const ks_entry *entries, int32_t count, unsigned char *to,
                             size_t size) {
  header head = {.magic = MAGIC, .version = VERSION, .head_size = (uint32_t)size, .size = size};
  for (const ks_entry *entry = entries; entry < entries + count; entry++) {
    put(put(entry->place, &entry->size, sizeof entry->size), &entry->hash, sizeof entry->hash);
    head.size += entry->size;
  }
  put(to, &head, sizeof head);
  head.checksum = checksum(to, head.head_size);
  put(to, &head, sizeof head);
  return head.checksum;
}

typedef struct reader {
  const unsigned char *at, *directory_end;
  const unsigned char *body, *end;
} reader;

static bool damaged(ks_error *error, const char *how) {
  return ks_fail(error, "the save is damaged: %s", how);
}

static bool open_save(reader *in, const unsigned char *text, size_t size, ks_error *error) {
  header head;
  if (size == 0 || memcmp(text, MAGIC, size < sizeof head.magic ? size : sizeof head.magic) != 0)
    return ks_fail(error, "not a Kessrel save: it does not start as one does");
  if (size < sizeof head)
    return ks_fail(error, "the save is cut short: it has %zu bytes, less than a header", size);
  memcpy(&head, text, sizeof head);
  if (head.version != VERSION)
    return ks_fail(
        error, "the save is %s: its version is %" PRIu32 ", and game.sim.state reads version %d",
        head.version > VERSION ? "newer than this release" : "damaged, or one for Battle.load",
        head.version, VERSION);
  if (head.size != size)
    return ks_fail(error, "the save is %s: it has %zu bytes, and its header says %" PRIu64,
                   size < head.size ? "cut short, or damaged" : "damaged", size, head.size);
  if (head.head_size < sizeof head || head.head_size > size ||
      head.checksum != checksum(text, head.head_size))
    return damaged(error, "the checksum of its directory does not match");
  *in = (reader){text + sizeof head, text + head.head_size, text + head.head_size, text + size};
  return true;
}

static bool take_text(reader *in, const char **text) {
  const unsigned char *zero = memchr(in->at, 0, (size_t)(in->directory_end - in->at));
  if (!zero) return false;
  *text = (const char *)in->at;
  in->at = zero + 1;
  return true;
}

// False at the end of the directory, or at an entry that is malformed.
static bool take_entry(reader *in, ks_entry *entry) {
  if (!take_text(in, &entry->name) || !take_text(in, &entry->type) ||
      in->directory_end - in->at < 16)
    return false;
  memcpy(&entry->size, in->at, 8);
  memcpy(&entry->hash, in->at + 8, 8);
  if (entry->size > (uint64_t)(in->end - in->body)) return false;
  entry->body = in->body;
  in->at += 16;
  in->body += entry->size;
  return true;
}

static bool check_entries(reader in, ks_error *error) {
  for (const char *previous = ""; in.at < in.directory_end;) {
    ks_entry entry;
    if (!take_entry(&in, &entry) || strcmp(previous, entry.name) > 0)
      return damaged(error, "its directory is malformed");
    if (entry.hash != ks_digest(entry.body, entry.size, 0))
      return ks_fail(error, "the save is damaged: the checksum of part \"%.100s\" does not match",
                     entry.name);
    previous = entry.name;
  }
  return in.body == in.end || damaged(error, "it has bytes that belong to no part");
}

bool ks_save_read(ks_entry *entries, int32_t count, const void *text, size_t size, bool partial,
                  ks_error *error) {
  reader in = {text, text, text, text};
  if (!open_save(&in, text, size, error) || !check_entries(in, error)) return false;

  ks_entry theirs, *ours = entries, *end = entries + count;
  const char *matched = NULL;
  for (bool more = take_entry(&in, &theirs); more || ours < end;) {
    int order = !more ? -1 : ours == end ? 1 : strcmp(ours->name, theirs.name);
    const char *name = order > 0 ? theirs.name : ours->name;
    if (order == 0) {
      if (strcmp(ours->type, theirs.type) != 0)
        return ks_fail(error, "part \"%.100s\" is a %.150s in the save, and a %.150s here", name,
                       theirs.type, ours->type);
      matched = name;
    } else if (matched && strcmp(matched, name) == 0) {
      return ks_fail(error, "part \"%.100s\" has other members in the save", name);
    } else if (!partial) {
      return ks_fail(error,
                     order < 0 ? "the save has no part \"%.100s\""
                               : "the save has a part \"%.100s\", which this state lacks",
                     name);
    }
    if (order <= 0) {
      ours->body = order == 0 ? theirs.body : NULL;
      ours->size = order == 0 ? theirs.size : 0;
      ours++;
    }
    if (order >= 0) more = take_entry(&in, &theirs);
  }
  return true;
}
