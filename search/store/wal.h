// wal.h: the write-ahead log, .git/kernelite-tail. One synced append makes a write durable.
//
//   log = frame*    frame = size crc record*    record = kind id size data
//
// A frame's CRC starts from the journal commit that it follows. So a frame is void both if it is
// torn and once the journal has moved on, and nothing is ever applied twice.
#pragma once

#include <git2.h>

#include "base/str.h"

typedef enum {
  RECORD_OBJECT = 'o',    // the id and the content of a blob, a tree or a commit
  RECORD_TEXT = 't',      // the id of a blob that an event may name
  RECORD_CANDIDATE = 'c', // the id of a commit, and the candidate's number in decimal
  RECORD_EVENT = 'e'      // a zero id, and a line of JSON
} RecordKind;

typedef struct {
  RecordKind kind;
  git_oid id;
  Str data;
  git_object_t type; // of a RECORD_OBJECT
} Record;

void wal_put_record(Buffer *records, Record record);

// Moves the next record out of `records`. An object's content is put in the arena.
bool wal_take_record(Record *out, Arena *arena, Str *records);

// Moves the next frame out of `rest`, if it is whole and follows `journal`.
bool wal_take_frame(Str *records, Str *rest, const git_oid *journal);

// Writes a frame at `*size`, durably, and adds its length to `*size`. False leaves errno set.
bool wal_append(int fd, size_t *size, Str records, const git_oid *journal);
