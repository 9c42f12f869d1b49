#include "eval/device/sim/code/special.h"

#include <string.h>

#include "eval/device/sim/code/emit.h"

// Those of clusters follow from the grid's.
typedef enum { AS_IS, IN_CLUSTERS, WITHIN_CLUSTER } Measure;

static Ref measure(Decoder *d, Special which, uint32_t axis, Measure how) {
  Ref value = emit_special(d, which + axis);
  if (how == AS_IS) return value;
  Ref size = emit_special(d, SPECIAL_CLUSTER + axis), clusters = APPLY(d, LANE_DIV, value, size);
  if (how == IN_CLUSTERS) return clusters;
  return APPLY(d, LANE_SUB, value, APPLY(d, LANE_MAD, clusters, size));
}

static bool find_special(Ref *out, Decoder *d, const char *name) {
  static const struct {
    const char *name;
    Special special;
    Measure measure;
  } specials[] = {{"tid.", SPECIAL_THREAD, AS_IS},
                  {"ntid.", SPECIAL_THREADS, AS_IS},
                  {"ctaid.", SPECIAL_BLOCK, AS_IS},
                  {"nctaid.", SPECIAL_BLOCKS, AS_IS},
                  {"clusterid.", SPECIAL_BLOCK, IN_CLUSTERS},
                  {"nclusterid.", SPECIAL_BLOCKS, IN_CLUSTERS},
                  {"cluster_ctaid.", SPECIAL_BLOCK, WITHIN_CLUSTER},
                  {"cluster_nctaid.", SPECIAL_CLUSTER, AS_IS},
                  {"cluster_ctarank", SPECIAL_RANK, AS_IS},
                  {"is_explicit_cluster", SPECIAL_HAS_CLUSTERS, AS_IS},
                  {"laneid", SPECIAL_LANE, AS_IS},
                  {"envreg1", SPECIAL_WORKSPACE, AS_IS},
                  {"warpid", SPECIAL_WARP, AS_IS},
                  {"smid", SPECIAL_SM, AS_IS},
                  {"nsmid", SPECIAL_SMS, AS_IS},
                  {"dynamic_smem_size", SPECIAL_DYNAMIC_SHARED, AS_IS}};
  for (size_t i = 0; i < COUNT(specials); i++) {
    if (!text_starts_with(name, specials[i].name)) continue;
    const char *axis = name + strlen(specials[i].name);
    if (*axis && (axis[-1] != '.' || *axis < 'x' || *axis > 'z')) return false;
    *out = measure(d, specials[i].special, *axis ? *axis - 'x' : 0, specials[i].measure);
    return true;
  }
  return false;
}

static Ref lane_mask(Decoder *d, const char *relation) {
  static const struct {
    const char *relation;
    uint32_t shifted, inverted;
  } masks[] = {{"eq", 1, 0}, {"ge", ~0U, 0}, {"gt", ~1U, 0}, {"lt", ~0U, ~0U}, {"le", ~1U, ~0U}};
  for (size_t i = 0; i < COUNT(masks); i++) {
    if (!text_equal(relation, masks[i].relation)) continue;
    Ref lane = emit_special(d, SPECIAL_LANE);
    Ref mask = APPLY(d, LANE_SHL, emit_constant(d, masks[i].shifted), lane);
    return emit_with(d, LANE_XOR, mask, masks[i].inverted);
  }
  return decode_refuse(d), ZERO;
}

static Ref cluster_blocks(Decoder *d) {
  Ref area =
      APPLY(d, LANE_MAD, emit_special(d, SPECIAL_CLUSTER), emit_special(d, SPECIAL_CLUSTER + 1));
  return APPLY(d, LANE_MAD, area, emit_special(d, SPECIAL_CLUSTER + 2));
}

// In the units in which a block is given them.
static Ref shared_bytes(Decoder *d, bool with_reserved) {
  enum { UNIT = 128 };
  uint32_t dynamic = d->code->shared.items[d->code->shared.count - 1].offset;
  uint32_t before = dynamic - (with_reserved ? 0 : SHARED_RESERVED);
  Ref bytes = emit_with(d, LANE_ADD, emit_special(d, SPECIAL_DYNAMIC_SHARED), before + UNIT - 1);
  return emit_with(d, LANE_AND, bytes, -UNIT);
}

Ref decode_special(Decoder *d, const char *name) {
  static const struct {
    const char *prefix;
    uint32_t value;
  } fixed[] = {{"nwarpid", 64},
               {"gridid", 1},
               {"envreg", 0},
               {"reserved_smem_offset_1", 256},
               {"reserved_smem_offset_end", SHARED_RESERVED},
               {"reserved_smem_offset_cap", SHARED_RESERVED},
               {"reserved_smem_offset_", 0}};
  Ref value;
  if (find_special(&value, d, ++name)) return value;
  for (size_t i = 0; i < COUNT(fixed); i++)
    if (text_starts_with(name, fixed[i].prefix)) return emit_constant(d, fixed[i].value);
  if (text_equal(name, "cluster_nctarank")) return cluster_blocks(d);
  if (text_equal(name, "total_smem_size") || text_equal(name, "aggr_smem_size"))
    return shared_bytes(d, *name == 'a');
  if (text_starts_with(name, "lanemask_")) return lane_mask(d, name + strlen("lanemask_"));
  if (!text_starts_with(name, "clock") && !text_starts_with(name, "globaltimer")) decode_refuse(d);
  value = emit_temporary(d, 2);
  d->code->depends_on_order = true;
  emit(d, (Op){OP_CLOCK, .outs = REFS(d, value)});
  return text_ends_with(name, "_hi") ? APPLY(d, LANE_HIGH, value) : value;
}
