// Values, and the names that stand for them.
#include "eval/problem/expr.h"

Value value_integer(int64_t integer) {
  return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

Value value_real(double real) {
  return (Value){.kind = VALUE_REAL, .real = real};
}

double value_as_real(Value value) {
  return value.kind == VALUE_REAL ? value.real : (double)value.integer;
}

bool value_is_true(Value value) {
  return value_as_real(value) != 0;
}

Scope scope_copy(Arena *arena, const Scope *scope) {
  Scope copy = *scope;
  copy.items = arena_copy(arena, scope->items, scope->count * sizeof *scope->items);
  copy.capacity = scope->count;
  return copy;
}

void scope_set(Arena *arena, Scope *scope, const char *name, Value value) {
  PUSH(arena, *scope, (Variable){name, value});
}

const Value *scope_find(const Scope *scope, Str name) {
  for (size_t i = scope->count; i--;)
    if (str_is(name, scope->items[i].name)) return &scope->items[i].value;
  return NULL;
}

const char *scope_suggest(Arena *arena, const Scope *scope, Str name) {
  const char **names = NEW(arena, const char *, scope->count);
  for (size_t i = 0; i < scope->count; i++) names[i] = scope->items[i].name;
  return did_you_mean(arena, name, names, scope->count);
}
