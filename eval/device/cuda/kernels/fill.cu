// fill.cu: eval/fill.c on the GPU, bit for bit. The intrinsics keep products out of fused adds.

constexpr int QUANTILES = 1 << HARNESS_QUANTILE_BITS;

// Rounded to a float, so that the last bits of two maths libraries do not matter.
__device__ __noinline__ double quantile(double cells) {
  return (float)normcdfinv(cells / QUANTILES);
}

extern "C" __global__ void harness_tabulate(FillArguments a) {
  for_each(QUANTILES - 1, [&](u64 i) { a.quantiles[i + 1] = quantile(i + 1); });
}

__device__ double unit_interval(u64 bits) {
  return __dmul_rn((long long)(bits >> 11), 0x1p-53);
}

__device__ double unit_normal(const double *quantiles, u64 bits) {
  int cell = bits >> (64 - HARNESS_QUANTILE_BITS);
  double within = unit_interval(bits << HARNESS_QUANTILE_BITS);
  if (cell == 0 || cell == QUANTILES - 1) return (cell ? -1 : 1) * quantile(within + 0x1p-30);
  return quantiles[cell] + __dmul_rn(within, quantiles[cell + 1] - quantiles[cell]);
}

__device__ double draw(const FillArguments &a, u64 index) {
  u64 bits = random_at(a.seed, index);
  double x = a.normal ? unit_normal(a.quantiles, bits) : unit_interval(bits);
  if (a.spike_period && (unsigned)bits % a.spike_period == 0) x *= HARNESS_SPIKE_FACTOR;
  x = __dmul_rn(x, a.scale);
  if (!a.format.fraction_bits) x = a.normal ? rint(x) : floor(x);
  return a.offset + x;
}

__device__ u64 encode(const ElementFormat &format, double value) {
  if (!format.fraction_bits) return (long long)fmin(fmax(value, format.lowest), format.highest);
  if (format.size == 8) return __double_as_longlong(value);
  if (format.size == 4) return __float_as_uint(value);
  double steps = fmin(fabs(value), 2 * format.highest) * power_of_two(-exponent_of(format.step));
  int shift = max(exponent_of(steps) - format.fraction_bits, 0);
  u64 code = (shift << format.fraction_bits) + (int)rint(steps * power_of_two(-shift));
  return (__double_as_longlong(value) < 0 ? sign_bit(format) : 0) |
         min(code, format.first_nonfinite);
}

// Moves a float by `ulps` away from zero, unless it is, or that makes it, zero or not finite.
__device__ u64 move_float(const ElementFormat &format, u64 bits, int ulps) {
  u64 magnitude = bits & (sign_bit(format) - 1), limit = format.first_nonfinite - 1;
  return magnitude - 1 < limit && magnitude + ulps - 1 < limit ? bits + ulps : bits;
}

extern "C" __global__ void harness_fill(FillArguments a) {
  const ElementFormat &format = a.format;
  bool bounded = format.fraction_bits && !a.normal && !a.spike_period;
  bool nudged = format.fraction_bits && format.size > 1 && a.nudge_seed;
  double high = a.offset + a.scale;
  for_each(a.count, [&](u64 i) {
    u64 bits = encode(format, draw(a, i));
    if (bounded && decode_float(format, bits) >= high)
      bits = move_float(format, bits, high > 0 ? -1 : 1);
    if (nudged) {
      u64 random = random_at(a.nudge_seed, i);
      int ulps = format.size == 2 ? (int)(random % 3) - 1 : (int)(random % 257) - 128;
      bits = move_float(format, bits, ulps);
    }
    store_element(a.out, format.size, i, bits);
  });
}
