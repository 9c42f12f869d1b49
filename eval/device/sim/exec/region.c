#include "eval/device/sim/exec/region.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// A small page keeps a walk down a column from making the whole matrix.
enum { PAGE = 512, MAPPED_FROM = 1 << 18, HUGE_PAGE = 1 << 21 };

// NULL if there is not enough.
static void *pages_try(size_t size) {
  if (size < MAPPED_FROM) return calloc(MAX(size, 1), 1);
  void *pages =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

void *pages_get(size_t size) {
  return must_allocate(pages_try(size));
}

void pages_expect_use(void *pages, size_t size) {
  if (size >= HUGE_PAGE) madvise(pages, size, MADV_HUGEPAGE);
}

void pages_free(void *pages, size_t size) {
  if (size < MAPPED_FROM)
    free(pages);
  else if (pages)
    munmap(pages, size);
}

static size_t page_count(const Region *region) {
  return (region->size + PAGE - 1) / PAGE;
}

bool region_create(Region *region) {
  region->data = pages_try(region->size);
  return region->data;
}

void region_destroy(Region *region) {
  region_set_uninit(region, false);
  pages_free(region->ready, page_count(region));
  pages_free(region->data, region->size);
}

void region_fill(Region *region, const Fill *fill, uint8_t byte) {
  pages_free(region->ready, page_count(region));
  region->ready = pages_get(page_count(region));
  region->pages_unready = page_count(region);
  region->has_fill = fill;
  if (fill) region->fill = *fill;
  region->byte = byte;
  region->changed = false;
}

static void make_bytes(uint8_t *out, const Region *region, size_t start, size_t end) {
  size_t element = dtype_info(region->fill.dtype)->size;
  if (region->has_fill)
    fill_generate(out, &region->fill, start / element, (end - start) / element);
  else
    memset(out, region->byte, end - start);
}

void region_make_pages(Region *region, size_t offset, size_t size) {
  for (size_t page = offset / PAGE; page * PAGE < offset + size; page++) {
    size_t first = page;
    while (page * PAGE < offset + size && !region->ready[page]) region->ready[page++] = true;
    if (page == first) continue;
    __atomic_fetch_sub(&region->pages_unready, page - first, __ATOMIC_RELAXED);
    make_bytes(region->data + first * PAGE, region, first * PAGE, MIN(region->size, page * PAGE));
  }
}

void region_read(const Region *region, void *out, size_t offset, size_t size) {
  for (size_t at = offset, end = offset + size, step; at < end; at += step) {
    size_t start = at / PAGE * PAGE;
    uint8_t page[PAGE];
    bool ready = !region->pages_unready || region->ready[at / PAGE];
    step = region->pages_unready ? MIN(end, start + PAGE) - at : size;
    if (!ready) make_bytes(page, region, start, MIN(region->size, start + PAGE));
    memcpy((uint8_t *)out + (at - offset), ready ? region->data + at : page + (at - start), step);
  }
}

void region_write(Region *region, const void *bytes, size_t offset, size_t size) {
  if (!size) return;
  if (size == region->size) region->pages_unready = 0;
  region_touch(region, offset, size);
  pages_expect_use(region->data, size);
  memcpy(region->data + offset, bytes, size);
  region->changed = true;
}

void *region_allocate(const Region *region, size_t size) {
  void *pages = pages_get(size);
  if (region->dense) pages_expect_use(pages, size);
  return pages;
}

void region_set_uninit(Region *region, bool uninit) {
  pages_free(region->shadow, region->size);
  region->shadow = NULL;
  region->blank = uninit ? 0xFF : 0;
  region->origin = (UninitOrigin){0};
}

static size_t bits_size(const Region *region) {
  return (region->size / region_element(region) / 64 + 1) * sizeof(uint64_t);
}

uint64_t *bits_create(const Region *region) {
  return pages_get(bits_size(region));
}

void bits_destroy(uint64_t **bits, const Region *region) {
  pages_free(*bits, bits_size(region));
  *bits = NULL;
}

void bits_set(uint64_t *bits, const Region *region, size_t offset, size_t size) {
  int shift = __builtin_ctz(region_element(region));
  size_t first = offset >> shift, last = (offset + size - 1) >> shift;
  for (size_t word = first / 64; size && word <= last / 64; word++)
    bits[word] |= bits_in_word(word, first, last);
}

bool bits_any(const uint64_t *bits, const Region *region, size_t offset, size_t size) {
  int shift = __builtin_ctz(region_element(region));
  size_t first = offset >> shift, last = (offset + size - 1) >> shift;
  for (size_t word = first / 64; size && word <= last / 64; word++)
    if (bits[word] & bits_in_word(word, first, last)) return true;
  return false;
}

// How many regions start at the address or below it.
static size_t rank_of(const AddressSpace *space, uint64_t address) {
  size_t low = 0, high = space->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (space->regions[middle]->address <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint64_t end_of(const Region *region) {
  return region->address + MAX(region->size, 1);
}

bool space_add(AddressSpace *space, Region *region) {
  size_t rank = rank_of(space, region->address);
  if ((rank && end_of(space->regions[rank - 1]) > region->address) ||
      (rank < space->count && end_of(region) > space->regions[rank]->address))
    return false;
  space->regions = must_allocate(realloc(space->regions, (space->count + 1) * sizeof(Region *)));
  memmove(space->regions + rank + 1, space->regions + rank,
          (space->count++ - rank) * sizeof(Region *));
  space->regions[rank] = region;
  return true;
}

void space_remove(AddressSpace *space, const Region *region) {
  size_t rank = rank_of(space, region->address);
  if (!rank || space->regions[rank - 1] != region) return;
  memmove(space->regions + rank - 1, space->regions + rank,
          (space->count-- - rank) * sizeof(Region *));
}

size_t space_index(const AddressSpace *space, const Region *region) {
  return rank_of(space, region->address) - 1;
}

Region *space_nearest(const AddressSpace *space, uint64_t address) {
  size_t rank = rank_of(space, address);
  if (!rank) return space->count ? space->regions[0] : NULL;
  Region *below = space->regions[rank - 1];
  if (rank == space->count || address < end_of(below)) return below;
  Region *above = space->regions[rank];
  return address - end_of(below) <= above->address - address ? below : above;
}
