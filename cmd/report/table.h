// table.h: rows of figures that know their units. Every format prints from these.
#pragma once

#include "cmd/report/units.h"

typedef struct {
  const char *key;   // in JSON and CSV; NULL for last columns that only people see
  const char *title; // for people; NULL for a column that only JSON and CSV have
  Unit unit;
  bool interval; // each figure comes with a 95% interval
} Column;

typedef struct {
  const char *text; // in a column of UNIT_TEXT
  double value, low, high;
} Field;

// Start one as `Table table = {.arena = arena}`, and add its fields row by row. The first row makes
// the columns, and ends when its first key comes again.
typedef struct {
  Arena *arena;
  Column *columns;
  size_t width, capacity;
  VEC(Field) fields;
} Table;

// The table borrows each text.
void table_add(Table *table, Column column, Field field);
void table_text(Table *table, const char *key, const char *title, const char *text);
void table_number(Table *table, const char *key, const char *title, Unit unit, double value);

// Takes back the last row. Its columns stay, so that the CSV of an empty table has them.
void table_drop_row(Table *table);

size_t table_height(const Table *table);
Field table_field(const Table *table, size_t row, size_t column);

// What people are shown of it: the columns that have a title and are not blank throughout.
Table table_for_people(const Table *table);

// A view of its last rows, at most `height` of them.
Table table_tail(const Table *table, size_t height);

// A field as people read it, and its interval: "1.20–1.61×", or "" if it has none.
const char *table_format(const Table *table, size_t row, size_t column);
const char *table_format_interval(const Table *table, size_t row, size_t column);

// An array with an object for each row. An interval adds KEY_low and KEY_high.
cJSON *table_to_json(const Table *table);

// RFC 4180, with the keys as its first line. No text can be taken for a formula.
void table_to_csv(Buffer *out, const Table *table);

// An accepted kernel's times, a row for each workload.
Table table_of_workloads(Arena *arena, const Evaluation *evaluation);
