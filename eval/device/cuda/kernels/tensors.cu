// tensors.cu: kernels that fill and compare tensors, by the headers of eval/numerics.

extern "C" __global__ void harness_fill(FillArguments a) {
  for_each(a.count,
           [&](u64 i) { element_store(a.format, a.out, i, fill_element(&a.fill, a.format, i)); });
}

__device__ double before_at(ElementFormat format, JudgedTensor target, u64 i) {
  return target.before ? element_value(format, target.before, i) : 0;
}

__device__ double target_at(ElementFormat format, JudgedTensor target, u64 i) {
  return tolerance_target(element_value(format, target.want, i), before_at(format, target, i));
}

extern "C" __global__ void harness_compare(CompareArguments a) {
  for_each(a.count, [&](u64 i) {
    Bits64 got = element_load(a.format, a.got, i), want = element_load(a.format, a.target.want, i);
    if (got == want) return;
    double bound = tolerance_bound(a.terms, element_decode(a.format, want),
                                   before_at(a.format, a.target, i), a.spread ? a.spread[i] : 0);
    if (tolerance_error(a.format, got, want) <= bound) return;
    a.differs[!double_is_finite(element_decode(a.format, got))] = 1;
  });
}

extern "C" __global__ void harness_summarize(CompareArguments a) {
  __shared__ unsigned bins[BIN_COUNT];
  for (int bin = threadIdx.x; bin < BIN_COUNT; bin += HARNESS_BLOCK) bins[bin] = 0;
  __syncthreads();
  for_each(a.count,
           [&](u64 i) { atomicAdd(&bins[magnitude_bin(target_at(a.format, a.target, i))], 1); });
  __syncthreads();
  for (int bin = threadIdx.x; bin < BIN_COUNT; bin += HARNESS_BLOCK)
    if (bins[bin]) atomicAdd(&a.magnitudes->bins[bin], bins[bin]);
}

extern "C" __global__ void harness_widen(CompareArguments a) {
  for_each(a.count, [&](u64 i) {
    a.spread[i] = tolerance_spread(a.spread[i], target_at(a.format, a.target, i),
                                   target_at(a.format, a.other, i));
  });
}
