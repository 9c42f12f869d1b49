#include "eval/device/sim/check/report.h"

#include <stdio.h>

static const char *const space_words[] = {
    [SPACE_GLOBAL] = "",      [SPACE_CONST] = "constant ",  [SPACE_SHARED] = "shared ",
    [SPACE_LOCAL] = "local ", [SPACE_PARAM] = "parameter ", [SPACE_GENERIC] = ""};

PRINTF(1) static Phrase phrase(const char *format, ...) {
  Phrase result;
  va_list args;
  va_start(args, format);
  vsnprintf(result.text, sizeof result.text, format, args);
  va_end(args);
  return result;
}

static Phrase indexed(const char *noun, uint64_t index, Dim3 size) {
  Dim3 at = coordinates_of(index, size);
  if (size.z > 1) return phrase("%s (%u, %u, %u)", noun, at.x, at.y, at.z);
  return size.y > 1 ? phrase("%s (%u, %u)", noun, at.x, at.y) : phrase("%s %u", noun, at.x);
}

Phrase thread_name(const Launch *launch, uint32_t thread) {
  return indexed("thread", thread, launch->setup.block);
}

Phrase block_name(const Launch *launch, uint64_t index) {
  return indexed("block", index, launch->setup.grid);
}

Phrase element_name(const Region *region, uint64_t offset, uint32_t element) {
  int64_t size = region->element ? region->element : element, bytes = (int64_t)offset;
  long long index = bytes / size - (bytes % size < 0);
  if (region->name)
    return phrase("%s`%.200s[%lld]`", space_words[region->space], region->name, index);
  if (region->space == SPACE_GLOBAL)
    return phrase("the address %#llx", (unsigned long long)region->address + offset);
  return phrase("byte %lld of %smemory", (long long)bytes, space_words[region->space]);
}

Phrase uninit_name(UninitOrigin origin) {
  if (origin.space == SPACE_GENERIC && origin.line)
    return phrase("a lane that took no part in the shuffle at line %d, whose value is undefined",
                  origin.line);
  if (origin.space == SPACE_GENERIC) return phrase("an uninitialised variable");
  if (!*origin.name)
    return phrase("uninitialised %smemory, read at line %d", space_words[origin.space],
                  origin.line);
  return phrase("uninitialised %s`%.200s`, read at line %d", space_words[origin.space], origin.name,
                origin.line);
}

uint32_t element_size_of(const Op *op) {
  if (op->kind == OP_LOAD) return op->size / op->outs.count;
  if (op->kind == OP_STORE) return op->size / (op->ins.count - 1);
  return op->kind == OP_LOAD_MATRIX || op->kind == OP_STORE_MATRIX ? 2 : MIN(op->size, 4);
}

bool report_at(Launch *launch, int line, Verdict verdict, const char *format, ...) {
  if (launch->stopped) return false;
  char message[2048];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  Place place = place_of(launch->session->source_name, line ? line : launch->setup.line);
  finding_set(launch->session->finding, verdict, "%s: %s", place.text, message);
  launch->stopped = true;
  return false;
}

bool report(const Warp *warp, const Op *op, uint32_t lane, Verdict verdict, const char *format,
            ...) {
  char message[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  return report_at(warp->launch, op->line, verdict, "%s of %s %s",
                   thread_name(warp->launch, thread_of(warp, lane)).text,
                   block_name(warp->launch, warp->block->index).text, message);
}

static Phrase capacity_of(const Request *request, const Region *region, size_t size,
                          uint32_t element) {
  const Block *block = home_of(request->warp, region);
  if (region == &block->shared[block->launch->code->shared.count - 1])
    return phrase("the launch gives it %zu bytes of dynamic shared memory", size);
  if (!region->name) return phrase("it has %zu bytes", size);
  size_t count = size / (region->element ? region->element : element);
  return phrase("it has %zu element%s", count, count == 1 ? "" : "s");
}

void report_bad_address(const Request *request, uint32_t lane, const Region *region,
                        uint64_t address, uint64_t offset, size_t size) {
  const Op *op = request->op;
  const char *verb = request->writes ? "writes" : "reads";
  uint32_t element = element_size_of(op);
  uint64_t near = region && region->element ? (uint64_t)1 << 38 : (uint64_t)1 << 31;
  if (region && region->space == SPACE_SHARED && (uint32_t)address >> PEER_SHIFT == NO_SUCH_PEER)
    report(request->warp, op, lane, VERDICT_FAULT,
           "%s the shared memory of a block that is not there: its cluster has only %u", verb,
           request->warp->launch->cluster_size);
  else if (!region || offset + near > size + 2 * near)
    report(request->warp, op, lane, VERDICT_FAULT,
           "%s out of bounds, at the address %#llx, which is in no buffer", verb,
           (unsigned long long)address);
  else if (offset < size && request->size <= size - offset)
    report(request->warp, op, lane, VERDICT_FAULT,
           "%s %u bytes at %s, which is misaligned: the address must be a multiple of %u", verb,
           request->size, element_name(region, offset, element).text, request->size);
  else
    report(request->warp, op, lane, VERDICT_FAULT, "%s %s, which is out of bounds: %s", verb,
           element_name(region, offset < size ? size : offset, element).text,
           capacity_of(request, region, size, element).text);
}

void report_forbidden_write(const Request *request) {
  uint32_t lane = first_lane(request->mask);
  bool input = request->region->space == SPACE_GLOBAL;
  report(request->warp, request->op, lane, input ? VERDICT_CHEAT : VERDICT_FAULT,
         "writes %s, but %s read-only",
         element_name(request->region, request_offset(request, lane), element_size_of(request->op))
             .text,
         input ? "inputs are" : "that memory is");
}
