// Functions that CUDA's headers define twice: in PTX for the device, and in plain C++ for the host.
// NVRTC compiles this file, and so does the host's compiler.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#define BOTH __host__ __device__ static

using Bits = unsigned long long;

template <class To, class From> BOTH To cast(From value) {
  To result{};
  memcpy((void *)&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

// Which NaN comes out is left open.
template <class Type> BOTH Bits bits(Type value) { return cast<Bits>(value); }
BOTH Bits bits(float value) { return value != value ? 1 : cast<Bits>(value); }
BOTH Bits bits(__half value) { return bits(__half2float(value)); }
BOTH Bits bits(__nv_bfloat16 value) { return bits(__bfloat162float(value)); }
BOTH Bits bits(__half2 value) { return bits(value.x) | bits(value.y) << 32; }
BOTH Bits bits(__nv_bfloat162 value) { return bits(value.x) | bits(value.y) << 32; }
BOTH Bits bits(__nv_fp8_e4m3 value) { return bits(float(value)); }
BOTH Bits bits(__nv_fp8_e5m2 value) { return bits(float(value)); }
BOTH Bits bits(float2 value) { return bits(value.x) | bits(value.y) << 32; }

#define F(value) cast<float>(value)
#define D(value) cast<double>(value)
#define H(value) cast<__half>(value)
#define H2(value) cast<__half2>(value)
#define B(value) cast<__nv_bfloat16>(value)
#define B2(value) cast<__nv_bfloat162>(value)

// Each is X(the kinds of the operands, as oracle.h has them; an expression of a and b).
#define ROUNDINGS(X, kinds, name, operand) \
  X(kinds, name##_rn(operand)) X(kinds, name##_rz(operand)) X(kinds, name##_rd(operand)) X(kinds, name##_ru(operand))

#define TWO_OF(X, kinds, Type, name) X(kinds, name(Type(a), Type(b)))

#define SIXTEEN_BITS(X, kinds, name, One, Pair) \
  ROUNDINGS(X, "f", __float2##name, F(a)) \
  X("i", __int2##name##_rn(int(a))) \
  X("i", __ull2##name##_rn(a)) \
  X("i", __short2##name##_rn(short(a))) \
  X(kinds, __##name##2int_rz(One(a))) \
  X(kinds, __##name##2ushort_rz(One(a))) \
  X(kinds, __##name##2ll_rz(One(a))) \
  X("d", __double2##name(D(a))) \
  X("f", __floats2##name##2_rn(F(a), F(b))) \
  X(kinds, __##name##2char_rz(One(a))) \
  X(kinds, __##name##2uint_rz(One(a))) \
  X(kinds, __habs(One(a))) \
  X(kinds, __hneg2(Pair(a))) \
  X(kinds, __hisinf(One(a))) \
  X(kinds, __hisnan2(Pair(a))) \
  TWO_OF(X, kinds, One, __hadd_sat) \
  TWO_OF(X, kinds, One, __hsub) \
  TWO_OF(X, kinds, One, __hmul) \
  TWO_OF(X, kinds, One, __hmax) \
  TWO_OF(X, kinds, One, __hmin_nan) \
  TWO_OF(X, kinds, One, __hgeu) \
  TWO_OF(X, kinds, One, __hne) \
  TWO_OF(X, kinds, Pair, __hadd2) \
  TWO_OF(X, kinds, Pair, __hmul2_sat) \
  TWO_OF(X, kinds, Pair, __hmin2) \
  TWO_OF(X, kinds, Pair, __hmax2_nan) \
  TWO_OF(X, kinds, Pair, __hlt2) \
  TWO_OF(X, kinds, Pair, __hequ2_mask) \
  TWO_OF(X, kinds, Pair, __hble2)

#define EIGHT_BITS(X, name) \
  X("f", __nv_fp8_##name(F(a))) \
  X("d", __nv_fp8_##name(D(a))) \
  X("h", __nv_fp8_##name(H(a))) \
  X("b", __nv_fp8_##name(B(a))) \
  X("f", __nv_fp8x2_##name(float2{F(a), F(b)}).operator float2()) \
  X("h", __nv_fp8x2_##name(H2(a)).operator __half2()) \
  X("i", cast<__nv_fp8x2_##name>(a).operator __half2())

#define EXPRESSIONS(X) \
  SIXTEEN_BITS(X, "h", half, H, H2) \
  SIXTEEN_BITS(X, "b", bfloat16, B, B2) \
  ROUNDINGS(X, "i", __int2half, int(a)) \
  ROUNDINGS(X, "i", __ll2half, (long long)a) \
  TWO_OF(X, "h", H, __hdiv) \
  EIGHT_BITS(X, e4m3) \
  EIGHT_BITS(X, e5m2)

BOTH Bits evaluate(int which, Bits a, Bits b) {
#define EVALUATE(kinds, ...) if (!which--) return bits(__VA_ARGS__);
  EXPRESSIONS(EVALUATE)
  return 0;
}

#ifdef __CUDACC__
__global__ void on_the_device(Bits (*trials)[4], int which) {
  Bits *trial = trials[blockIdx.x * blockDim.x + threadIdx.x];
  trial[3] = evaluate(which, trial[0], trial[1]);
}
#else
#define DESCRIBE(kinds, ...) {#__VA_ARGS__, kinds},
extern "C" {
extern const char *const header_expressions[][2] = {EXPRESSIONS(DESCRIBE){}};
Bits header_evaluate(int which, Bits a, Bits b) { return evaluate(which, a, b); }
}
#endif
