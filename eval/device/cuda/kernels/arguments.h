// arguments.h: what the harness's kernels take. Both C and the kernels' source include it.

// A device address is a number to the host.
#ifdef __CUDACC__
#define ON_DEVICE(Type) Type *
#else
#include "eval/numerics/fill_element.h"
#include "eval/numerics/tolerance_rule.h"
#define ON_DEVICE(Type) unsigned long long
#endif

enum { HARNESS_BLOCK = 256 };

// The arguments of the kernels that move bytes. Each address is aligned to 16 bytes.
typedef struct {
  ON_DEVICE(unsigned char) to;
  ON_DEVICE(const unsigned char) from;
  unsigned long long size;
} MoveArguments;

// What inspecting one buffer found. It starts as zeros.
typedef struct {
  unsigned long long checksum;
  unsigned long long stray; // the offset of the last changed byte of slack, plus 1
} Inspection;

typedef struct {
  ON_DEVICE(Inspection) out;
  ON_DEVICE(const unsigned char) base;
  unsigned long long front, size, extent; // the data is `size` bytes at `base + front`
  unsigned long long key;
  unsigned guard; // what each byte of the slack should hold
} InspectArguments;

typedef struct {
  ON_DEVICE(unsigned char) out;
  unsigned long long count;
  ElementFormat format;
  Fill fill;
} FillArguments;

// What is judged of a tensor: `want`, less `before` if that is not null.
typedef struct {
  ON_DEVICE(const unsigned char) want;
  ON_DEVICE(const unsigned char) before;
} JudgedTensor;

// The arguments of the kernels that compare. Each uses those fields that it needs.
typedef struct {
  ON_DEVICE(unsigned) differs;      // two flags, at first 0: where `got` is finite, and where not
  ON_DEVICE(Magnitudes) magnitudes; // zeros at first
  ON_DEVICE(const unsigned char) got;
  JudgedTensor target, other;
  ON_DEVICE(double) spread; // or null
  unsigned long long count;
  ElementFormat format;
  ToleranceTerms terms;
} CompareArguments;
