#include "search/store/wal.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static void put_u32(Buffer *buffer, uint32_t value) {
  value = htole32(value);
  buffer_append(buffer, (Str){(const char *)&value, sizeof value});
}

static bool take(Str *out, Str *rest, size_t size) {
  if (size > rest->size) return false;
  *out = (Str){rest->data, size};
  *rest = (Str){rest->data + size, rest->size - size};
  return true;
}

static bool take_u32(uint32_t *out, Str *rest) {
  Str bytes;
  if (!take(&bytes, rest, sizeof *out)) return false;
  memcpy(out, bytes.data, sizeof *out);
  *out = le32toh(*out);
  return true;
}

// object = its type and 4 bits of its size, then 7 more bits a byte, then a zlib stream
enum { MORE_SIZE = 0x80, MAX_SIZE_SHIFT = 25 };

static Str encode_object(Arena *arena, git_object_t type, Str content) {
  uLongf room = compressBound(content.size);
  uint8_t *start = NEW(arena, uint8_t, 16 + room), *at = start;
  *at = (uint8_t)(type << 4 | (content.size & 0xF));
  for (size_t rest = content.size >> 4; rest; rest >>= 7) {
    *at++ |= MORE_SIZE;
    *at = rest & 0x7F;
  }
  int status = compress2(++at, &room, (const Bytef *)content.data, content.size, Z_NO_COMPRESSION);
  return str_between(must_allocate(status == Z_OK ? start : NULL), (char *)at + room);
}

static bool decode_object(Record *record, Arena *arena) {
  const uint8_t *at = (const uint8_t *)record->data.data, *end = at + record->data.size;
  if (at == end) return false;
  record->type = *at >> 4 & 7;
  uLongf size = *at & 0xF;
  for (int shift = 4; *at++ & MORE_SIZE; shift += 7) {
    if (at == end || shift > MAX_SIZE_SHIFT) return false;
    size |= (uLongf)(*at & 0x7F) << shift;
  }
  char *content = NEW(arena, char, size + 1);
  record->data = (Str){content, size};
  return uncompress((Bytef *)content, &size, at, end - at) == Z_OK;
}

void wal_put_record(Buffer *records, Record record) {
  SCOPED Arena arena = {0};
  if (record.kind == RECORD_OBJECT) record.data = encode_object(&arena, record.type, record.data);
  buffer_putc(records, (char)record.kind);
  buffer_append(records, (Str){(const char *)record.id.id, sizeof record.id.id});
  put_u32(records, record.data.size);
  buffer_append(records, record.data);
}

bool wal_take_record(Record *out, Arena *arena, Str *records) {
  Str head;
  uint32_t size;
  if (!take(&head, records, 1 + sizeof out->id.id) || !take_u32(&size, records)) return false;
  out->kind = (RecordKind)head.data[0];
  memcpy(out->id.id, head.data + 1, sizeof out->id.id);
  return take(&out->data, records, size) &&
         (out->kind != RECORD_OBJECT || decode_object(out, arena));
}

static uint32_t checksum(Str records, const git_oid *journal) {
  uLong start = crc32(0, journal->id, sizeof journal->id);
  return crc32(start, (const Bytef *)records.data, records.size);
}

bool wal_take_frame(Str *records, Str *rest, const git_oid *journal) {
  Str after = *rest;
  uint32_t size, crc;
  if (!take_u32(&size, &after) || !take_u32(&crc, &after) || !take(records, &after, size) ||
      crc != checksum(*records, journal))
    return false;
  *rest = after;
  return true;
}

static bool write_at(int fd, size_t offset, Str bytes) {
  for (size_t done = 0; done < bytes.size;) {
    ssize_t written = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
    if (written < 0) return false;
    done += (size_t)written;
  }
  return true;
}

bool wal_append(int fd, size_t *size, Str records, const git_oid *journal) {
  SCOPED Arena arena = {0};
  Buffer frame = {.arena = &arena};
  put_u32(&frame, records.size);
  put_u32(&frame, checksum(records, journal));
  buffer_append(&frame, records);
  bool ok = write_at(fd, *size, (Str){frame.data, frame.size}) && fdatasync(fd) == 0;
  if (ok) *size += frame.size;
  return ok;
}
