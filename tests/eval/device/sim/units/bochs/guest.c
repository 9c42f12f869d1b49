// What runs on the emulated machine: the AVX-512 unit against the AVX2 one.
#include <math.h>

#include "eval/device/sim/lanes/number.h"
#include "tests/eval/device/sim/units/compare.h"

enum { CONSOLE_PORT = 0xE9, POWER_PORT = 0x8900 };

static void put(uint16_t port, const char *text) {
  for (; *text; text++) __asm__ volatile("outb %0, %1" : : "a"(*text), "d"(port));
}

void guest_main(void);
void guest_main(void) {
  const char *name = units_differ(&lanes_avx512, &lanes_avx2);
  put(CONSOLE_PORT, name ? "\nunits: they differ in " : "\nunits: they agree");
  put(CONSOLE_PORT, name ? name : "");
  put(CONSOLE_PORT, "\n");
  put(POWER_PORT, "Shutdown");
}

void *memset(void *out, int byte, size_t size) {
  for (size_t i = 0; i < size; i++) ((volatile char *)out)[i] = (char)byte;
  return out;
}

// The units move nothing onto a part of itself.
void *memmove(void *out, const void *in, size_t size) {
  for (size_t i = 0; i < size; i++) ((volatile char *)out)[i] = ((const char *)in)[i];
  return out;
}

// Both units call the same function for this, a lane at a time, so any will do.
uint64_t number_convert(uint64_t bits, uint32_t how) {
  return bits ^ how;
}
