#include "eval/device/sim/code/flow.h"

#define NOWHERE UINT32_MAX

static bool ends_block(const Op *op) {
  return op->kind == OP_BRANCH || op->kind == OP_EXIT || op->kind == OP_TRAP;
}

static bool falls_through(const Op *op) {
  return !ends_block(op) || (op->kind == OP_BRANCH && op->ins.count);
}

static void link_blocks(Arena *arena, Flow *flow, uint32_t from, uint32_t to) {
  PUSH(arena, flow->blocks[from].next, to);
  PUSH(arena, flow->blocks[to].previous, from);
}

Flow flow_build(Arena *arena, const Ops *ops) {
  bool *starts = NEW(arena, bool, ops->count + 1);
  for (size_t i = 0; i < ops->count; i++) {
    if (ends_block(&ops->items[i])) starts[i + 1] = true;
    if (ops->items[i].kind == OP_BRANCH) starts[ops->items[i].target] = true;
  }
  Flow flow = {.block_of = NEW(arena, uint32_t, ops->count)};
  for (size_t i = 0; i < ops->count; i++) flow.block_of[i] = (flow.count += !i || starts[i]) - 1;
  flow.blocks = NEW(arena, BasicBlock, flow.count + 1);
  for (size_t i = 0; i < ops->count; i++) {
    BasicBlock *block = &flow.blocks[flow.block_of[i]];
    if (starts[i]) block->first = i;
    block->end = i + 1;
  }
  for (uint32_t i = 0; i < flow.count; i++) {
    const Op *last = &ops->items[flow.blocks[i].end - 1];
    if (last->kind == OP_BRANCH)
      link_blocks(arena, &flow, i, flow.block_of[last->target]);
    else if (ends_block(last))
      link_blocks(arena, &flow, i, flow.count);
    if (falls_through(last)) link_blocks(arena, &flow, i, i + 1);
  }
  return flow;
}

// A depth-first search.
typedef struct {
  Indices finished;       // the blocks that it reaches, in post-order
  uint32_t *start, *rank; // when each was found and when it was finished; NOWHERE if never
} Search;

static Search search(Arena *arena, const Flow *flow, uint32_t root, bool backward) {
  size_t count = flow->count + 1;
  Search result = {.start = NEW(arena, uint32_t, count), .rank = NEW(arena, uint32_t, count)};
  uint32_t *stack = NEW(arena, uint32_t, count), *followed = NEW(arena, uint32_t, count);
  for (size_t i = 0; i < count; i++) result.start[i] = result.rank[i] = NOWHERE;
  uint32_t depth = 0, found = 0;
  stack[depth++] = root;
  result.start[root] = found++;
  while (depth) {
    uint32_t block = stack[depth - 1];
    const Indices *edges = backward ? &flow->blocks[block].previous : &flow->blocks[block].next;
    if (followed[block] == edges->count) {
      result.rank[block] = result.finished.count;
      PUSH(arena, result.finished, stack[--depth]);
    } else if (result.start[edges->items[followed[block]++]] == NOWHERE) {
      stack[depth] = edges->items[followed[block] - 1];
      result.start[stack[depth++]] = found++;
    }
  }
  return result;
}

static bool is_ancestor(const Search *tree, uint32_t upper, uint32_t lower) {
  return tree->start[upper] <= tree->start[lower] && tree->rank[upper] >= tree->rank[lower];
}

static uint32_t common_ancestor(const uint32_t *parents, const uint32_t *rank, uint32_t a,
                                uint32_t b) {
  while (a != b)
    if (rank[a] < rank[b])
      a = parents[a];
    else
      b = parents[b];
  return a;
}

// The iterative method of Cooper, Harvey and Kennedy.
uint32_t *flow_postdominators(Arena *arena, const Flow *flow) {
  Search tree = search(arena, flow, flow->count, true);
  uint32_t *parents = NEW(arena, uint32_t, flow->count + 1);
  for (uint32_t i = 0; i < flow->count; i++) parents[i] = NOWHERE;
  parents[flow->count] = flow->count;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = tree.finished.count - 1; i-- > 0;) {
      uint32_t block = tree.finished.items[i], parent = NOWHERE;
      for (size_t j = 0; j < flow->blocks[block].next.count; j++) {
        uint32_t next = flow->blocks[block].next.items[j];
        if (parents[next] == NOWHERE) continue;
        parent = parent == NOWHERE ? next : common_ancestor(parents, tree.rank, parent, next);
      }
      changed |= parents[block] != parent;
      parents[block] = parent;
    }
  }
  return parents;
}

bool code_reaches(const Code *code, uint32_t from, uint32_t to) {
  SCOPED Arena arena = {0};
  Flow flow = flow_build(&arena, &code->ops);
  const Indices *next = &flow.blocks[flow.block_of[from]].next;
  bool reaches = flow.block_of[from] == flow.block_of[to] && from < to;
  for (size_t i = 0; i < next->count && !reaches; i++)
    reaches = search(&arena, &flow, next->items[i], false).start[flow.block_of[to]] != NOWHERE;
  return reaches;
}

// Only the branch that closes such a loop is replaced, so what it does once still happens.
static void trap_endless_loops(Ops *ops, Arena *arena) {
  Flow flow = flow_build(arena, ops);
  Search leaving = search(arena, &flow, flow.count, true);
  for (uint32_t i = 0; i < ops->count; i++) {
    Op *op = &ops->items[i];
    if (op->kind == OP_BRANCH && op->target <= i && leaving.start[flow.block_of[i]] == NOWHERE)
      *op = (Op){OP_TRAP, VERDICT_TIMEOUT, .line = op->line,
                 .name = "is in an endless loop, which has no way out"};
  }
}

// The blocks of the loops that start at `header`, each marked with it.
static Indices find_loop(Arena *arena, const Flow *flow, const Search *tree, uint32_t header,
                         uint32_t *marks) {
  Indices body = {0};
  PUSH(arena, body, header);
  marks[header] = header + 1;
  for (size_t i = 0; i < body.count; i++) {
    const Indices *previous = &flow->blocks[body.items[i]].previous;
    EACH_VALUE (block, *previous) {
      if (marks[block] == header + 1 || !is_ancestor(tree, header, block)) continue;
      marks[block] = header + 1;
      PUSH(arena, body, block);
    }
  }
  return body;
}

// The same blocks, where a loop's header leads first to the loop's exits. A search then finishes
// those before the body, which puts them after it.
static Flow with_exits_first(Arena *arena, const Flow *flow) {
  Search tree = search(arena, flow, 0, false);
  Flow result = {NEW(arena, BasicBlock, flow->count + 1), .count = flow->count};
  uint32_t *marks = NEW(arena, uint32_t, flow->count + 1);
  for (uint32_t header = 0; header < flow->count; header++) {
    SCOPED Arena scratch = {0};
    Indices body = find_loop(&scratch, flow, &tree, header, marks);
    for (size_t i = 0; body.count > 1 && i < body.count; i++) {
      const Indices *next = &flow->blocks[body.items[i]].next;
      for (size_t j = 0; j < next->count; j++)
        if (marks[next->items[j]] != header + 1)
          PUSH(arena, result.blocks[header].next, next->items[j]);
    }
    for (size_t j = 0; j < flow->blocks[header].next.count; j++)
      PUSH(arena, result.blocks[header].next, flow->blocks[header].next.items[j]);
  }
  return result;
}

// An op that does nothing passes its count of instructions to the next.
static void copy_block(Ops *out, Arena *arena, const Ops *ops, const BasicBlock *block) {
  uint32_t carried = 0;
  for (uint32_t i = block->first; i < block->end; i++) {
    Op op = ops->items[i];
    carried = op.instructions += carried;
    if (op.kind == OP_NONE && (i + 1 < block->end || !carried)) continue;
    op.starts_block = false;
    PUSH(arena, *out, op);
    carried = 0;
  }
}

void flow_arrange(Code *code, Arena *arena) {
  SCOPED Arena scratch = {0};
  trap_endless_loops(&code->ops, &scratch);
  Flow flow = flow_build(&scratch, &code->ops), ordering = with_exits_first(&scratch, &flow);
  Indices order = search(&scratch, &ordering, 0, false).finished;
  uint32_t *starts = NEW(&scratch, uint32_t, flow.count);
  Ops ops = {0};
  for (size_t i = order.count; i-- > 0;) {
    uint32_t index = order.items[i];
    if (index == flow.count) continue;
    const BasicBlock *block = &flow.blocks[index];
    const Op *last = &code->ops.items[block->end - 1];
    starts[index] = ops.count;
    copy_block(&ops, &scratch, &code->ops, block);
    if (falls_through(last) && (!i || order.items[i - 1] != index + 1))
      PUSH(&scratch, ops, (Op){OP_BRANCH, .target = block->end, .line = last->line});
    if (ops.count > starts[index]) ops.items[starts[index]].starts_block = true;
  }
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i].kind == OP_BRANCH)
      ops.items[i].target = starts[flow.block_of[ops.items[i].target]];
  code->ops = (Ops){arena_copy(arena, ops.items, ops.count * sizeof(Op)), ops.count, ops.count};
}
