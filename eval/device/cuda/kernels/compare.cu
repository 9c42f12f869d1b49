// compare.cu: eval/judge/compare/tolerance.c on the GPU. It never accepts what that would refuse.

__device__ double decode(const ElementFormat &format, u64 bits) {
  if (format.fraction_bits) return decode_float(format, bits);
  bool negative = format.lowest < 0 && (bits & sign_bit(format));
  return (long long)(negative ? bits - 2 * sign_bit(format) : bits);
}

__device__ double ulp(const ElementFormat &format, double value) {
  int exponent = exponent_of(fabs(value)) - format.fraction_bits;
  return format.fraction_bits && exponent > -1023 ? power_of_two(exponent) : 0;
}

__device__ double change(const ElementFormat &format, const Target &target, double want, u64 i) {
  double before = target.before ? decode(format, load_element(target.before, format.size, i)) : 0;
  return isfinite(before) ? want - before : want;
}

__device__ double target_at(const ElementFormat &format, const Target &target, u64 i) {
  return change(format, target, decode(format, load_element(target.want, format.size, i)), i);
}

__device__ bool agrees(const CompareArguments &a, u64 i) {
  const ElementFormat &format = a.format;
  u64 got_bits = load_element(a.got, format.size, i);
  u64 want_bits = load_element(a.target.want, format.size, i);
  double want = decode(format, want_bits);
  if (got_bits == want_bits) return !isnan(want);
  // A double cannot hold an int64, so the host settles those.
  if (!isfinite(want) || (format.size == 8 && !format.fraction_bits)) return false;
  double allowed = __dmul_rn(a.rtol, fabs(change(format, a.target, want, i))) + a.least;
  if (a.spread) allowed += a.spread[i];
  if (a.target.before) allowed += ulp(format, want);
  return fabs(decode(format, got_bits) - want) <= allowed;
}

extern "C" __global__ void harness_compare(CompareArguments a) {
  for_each(a.count, [&](u64 i) {
    if (agrees(a, i)) return;
    a.differs[!isfinite(decode(a.format, load_element(a.got, a.format.size, i)))] = 1;
  });
}

extern "C" __global__ void harness_summarize(CompareArguments a) {
  double squares = 0, largest = 0;
  u64 infinities = 0, nans = 0;
  for_each(a.count, [&](u64 i) {
    double size = fabs(target_at(a.format, a.target, i)), scaled = size * a.factor;
    infinities += isinf(size);
    nans += isnan(size);
    if (isfinite(size)) squares += scaled * scaled, largest = fmax(largest, size);
  });
  for (int lanes = 16; lanes; lanes /= 2) {
    squares += __shfl_down_sync(~0u, squares, lanes);
    largest = fmax(largest, __shfl_down_sync(~0u, largest, lanes));
  }
  if (infinities) atomicAdd(&a.summary->infinities, infinities);
  if (nans) atomicAdd(&a.summary->nans, nans);
  if (threadIdx.x % 32) return;
  atomicAdd(&a.summary->squares, squares);
  atomicMax(&a.summary->largest, (u64)__double_as_longlong(largest));
}

extern "C" __global__ void harness_widen(CompareArguments a) {
  for_each(a.count, [&](u64 i) {
    double distance = fabs(target_at(a.format, a.target, i) - target_at(a.format, a.other, i));
    if (isfinite(distance) && distance > a.spread[i]) a.spread[i] = distance;
  });
}
