#include "eval/problem/array.h"

#include <string.h>

#include "tests/support/test.h"

static const int16_t six[] = {0, 1, 2, 3, 4, 5};

static Str file_of(Str magic, size_t width, const char *header) {
  Buffer out = {.arena = test_arena};
  uint64_t size = strlen(header);
  buffer_append(&out, magic);
  buffer_append(&out, (Str){(const char *)&size, width});
  buffer_puts(&out, header);
  buffer_append(&out, (Str){(const char *)six, sizeof six});
  return buffer_str(&out);
}

static Str npy(const char *header) {
  return file_of((Str){"\x93NUMPY\1\0", 8}, 2, header);
}

static Str two_tensors(void) {
  return file_of(
      (Str){0}, 8,
      test_json("{'__metadata__': {},"
                " 'first': {'dtype': 'I16', 'shape': [2], 'data_offsets': [0, 4]},"
                " 'second': {'dtype': 'I16', 'shape': [2, 2], 'data_offsets': [4, 12]}}"));
}

static const char *contents(const char *name, Str bytes, const char *key) {
  Array array;
  if (!array_parse(&array, test_arena, name, bytes, key, &test_error)) return NULL;
  Buffer out = {.arena = test_arena};
  buffer_puts(&out, layout_format(test_arena, array.layout.dims, array.layout.rank));
  for (uint64_t i = 0; i < array.layout.count; i++) {
    double value;
    array_decode(&value, &array, i, 1);
    buffer_printf(&out, " %g", value);
  }
  return buffer_text(&out);
}

TEST(reads_npy_in_either_order) {
  assert_contains(
      contents("a.npy", npy("{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }"), NULL),
      "[2, 3] 0 1 2 3 4 5");
  assert_contains(
      contents("a.npy", npy("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }"), NULL),
      "[2, 3] 0 2 4 1 3 5");
  assert_fails(contents("a.npy", npy("{'descr': '>c8', 'shape': (1,)}"), NULL),
               "`>c8` is not supported");
}

TEST(reads_big_endian_and_unsigned_arrays) {
  assert_contains(contents("a.npy", npy("{'descr': '>i2', 'shape': (3,)}"), NULL), "[3] 0 256 512");
  assert_contains(contents("a.npy", npy("{'descr': '>u8', 'shape': ()}"), NULL), "[] 1.09955e+12");
  Str file = npy("{'descr': '<u2', 'shape': (6,)}");
  memset((char *)file.data + file.size - sizeof six, 0xFF, sizeof six);
  assert_contains(contents("a.npy", file, NULL), " 65535 65535");
  file = file_of((Str){0}, 8,
                 test_json("{'a': {'dtype': 'U64', 'shape': [1], 'data_offsets': [0, 8]}}"));
  memset((char *)file.data + file.size - sizeof six, 0xFF, sizeof six);
  assert_contains(contents("a.safetensors", file, NULL), "[1] 1.84467e+19");
}

TEST(reads_a_tensor_of_a_safetensors_file) {
  assert_contains(contents("a.safetensors", two_tensors(), "second"), "[2, 2] 2 3 4 5");
  assert_fails(contents("a.safetensors", two_tensors(), NULL), "holds 2 tensors; name one");
  assert_fails(contents("a.safetensors", two_tensors(), "secnod"), "did you mean `second`");
}

TEST(refuses_a_file_cut_anywhere) {
  Str files[] = {npy("{'descr': '<i2', 'fortran_order': False, 'shape': (6,), }"), two_tensors()};
  for (size_t i = 0; i < COUNT(files); i++)
    for (size_t size = 0; size < files[i].size; size++)
      assert_fails(contents(i ? "a.safetensors" : "a.npy",
                            (Str){arena_copy(test_arena, files[i].data, size), size}, "second"),
                   "cannot use a.");
}

TEST(writes_what_numpy_lacks_as_float32_and_without_gaps) {
  const uint16_t bits[] = {0x3F80, 0xFFFF, 0xC000};
  Array array = {DTYPE_BFLOAT16, {.rank = 1, .dims = {2}, .strides = {2}}, (const char *)bits};
  layout_finish(&array.layout, true);
  Str file = array_to_npy(test_arena, &array);
  assert_int_equal(file.size % 64, 2 * sizeof(float));
  assert_contains(contents("a.npy", file, NULL), "[2] 1 -2");
}
