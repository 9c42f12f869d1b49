// elements.cu: elements of any dtype. They travel as their bits, in the low bytes of a u64.

__device__ u64 load_element(const unsigned char *elements, int size, u64 index) {
  if (size == 8) return ((const u64 *)elements)[index];
  if (size == 4) return ((const unsigned *)elements)[index];
  return size == 2 ? ((const unsigned short *)elements)[index] : elements[index];
}

__device__ void store_element(unsigned char *elements, int size, u64 index, u64 bits) {
  if (size == 8) ((u64 *)elements)[index] = bits;
  if (size == 4) ((unsigned *)elements)[index] = bits;
  if (size == 2) ((unsigned short *)elements)[index] = bits;
  if (size == 1) elements[index] = bits;
}

__device__ u64 sign_bit(const ElementFormat &format) {
  return 1ull << (8 * format.size - 1);
}

__device__ double power_of_two(int exponent) {
  return __longlong_as_double((long long)(1023 + exponent) << 52);
}

__device__ int exponent_of(double positive) {
  return (int)(__double_as_longlong(positive) >> 52) - 1023;
}

__device__ double decode_float(const ElementFormat &format, u64 bits) {
  if (format.size == 8) return __longlong_as_double(bits);
  if (format.size == 4) return __uint_as_float(bits);
  unsigned magnitude = bits & (sign_bit(format) - 1), unit = 1u << format.fraction_bits;
  unsigned exponent = magnitude >> format.fraction_bits, fraction = magnitude & (unit - 1);
  double value = exponent ? (unit + fraction) * power_of_two(exponent - 1) : fraction;
  if (magnitude >= format.first_nonfinite)
    value = __longlong_as_double(fraction ? 0x7FF8ull << 48 : 0x7FF0ull << 48);
  return (bits & sign_bit(format) ? -value : value) * format.step;
}
