#include "cmd/report/table.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"

void table_add(Table *table, Column column, Field field) {
  bool starts_row = table->width && column.key && text_equal(column.key, table->columns[0].key);
  if (table->fields.count == table->width && !starts_row) {
    table->columns =
        arena_reserve(table->arena, table->columns, table->width, &table->capacity, sizeof column);
    table->columns[table->width++] = column;
  }
  PUSH(table->arena, table->fields, field);
}

void table_text(Table *table, const char *key, const char *title, const char *text) {
  table_add(table, (Column){key, title, UNIT_TEXT, false}, (Field){.text = text});
}

void table_number(Table *table, const char *key, const char *title, Unit unit, double value) {
  table_add(table, (Column){key, title, unit, false}, (Field){NULL, value, NAN, NAN});
}

void table_drop_row(Table *table) {
  table->fields.count -= table->width;
}

size_t table_height(const Table *table) {
  return table->width ? table->fields.count / table->width : 0;
}

Field table_field(const Table *table, size_t row, size_t column) {
  return table->fields.items[row * table->width + column];
}

static bool is_shown(const Table *table, size_t column) {
  if (!table->columns[column].title) return false;
  for (size_t row = 0; row < table_height(table); row++)
    if (table->columns[column].unit != UNIT_TEXT || *table_field(table, row, column).text)
      return true;
  return false;
}

Table table_for_people(const Table *table) {
  Column *columns = NEW(table->arena, Column, table->width);
  bool *kept = NEW(table->arena, bool, table->width);
  Table shown = {table->arena, columns, .width = 0};
  for (size_t i = 0; i < table->width; i++) {
    kept[i] = is_shown(table, i);
    if (kept[i]) columns[shown.width++] = table->columns[i];
  }
  for (size_t row = 0; row < table_height(table); row++)
    for (size_t i = 0; i < table->width; i++)
      if (kept[i]) PUSH(shown.arena, shown.fields, table_field(table, row, i));
  return shown;
}

Table table_tail(const Table *table, size_t height) {
  Table tail = *table;
  if (table_height(table) <= height) return tail;
  tail.fields.count = tail.fields.capacity = height * table->width;
  tail.fields.items += table->fields.count - tail.fields.count;
  return tail;
}

const char *table_format(const Table *table, size_t row, size_t column) {
  Field field = table_field(table, row, column);
  Unit unit = table->columns[column].unit;
  return unit == UNIT_TEXT ? field.text : unit_format(table->arena, unit, field.value);
}

const char *table_format_interval(const Table *table, size_t row, size_t column) {
  Field field = table_field(table, row, column);
  Unit unit = table->columns[column].unit;
  if (!table->columns[column].interval || isnan(field.low)) return "";
  return text_format(table->arena, "%s–%s", unit_format(table->arena, unit, field.low),
                     unit_format(table->arena, unit, field.high));
}

static void add_json_field(cJSON *object, Arena *arena, const Column *column, Field field) {
  if (!column->key) return;
  if (column->unit == UNIT_TEXT)
    cJSON_AddStringToObject(object, column->key, field.text);
  else
    cJSON_AddNumberToObject(object, column->key, field.value);
  if (!column->interval) return;
  cJSON_AddNumberToObject(object, text_format(arena, "%s_low", column->key), field.low);
  cJSON_AddNumberToObject(object, text_format(arena, "%s_high", column->key), field.high);
}

cJSON *table_to_json(const Table *table) {
  cJSON *rows = cJSON_AddArrayToObject(json_new_object(table->arena), "rows");
  for (size_t row = 0; row < table_height(table); row++) {
    cJSON *object = json_append_object(rows);
    for (size_t i = 0; i < table->width; i++)
      add_json_field(object, table->arena, &table->columns[i], table_field(table, row, i));
  }
  return rows;
}

// A spreadsheet runs what starts with one of = + - @, quoted or not; an apostrophe stops it.
static void put_csv_text(Buffer *out, const char *raw) {
  const char *text = unicode_printable(out->arena, raw), *first = text + strspn(text, " \t\n");
  bool quoted = strpbrk(text, ",;\"\t\n") != NULL;
  if (quoted) buffer_putc(out, '"');
  if (*first && strchr("=+-@", *first)) buffer_putc(out, '\'');
  for (; *text; text++) {
    if (*text == '"') buffer_putc(out, '"');
    buffer_putc(out, *text);
  }
  if (quoted) buffer_putc(out, '"');
}

static void put_csv_number(Buffer *out, const char *before, double value) {
  buffer_puts(out, before);
  if (isfinite(value)) buffer_printf(out, "%.12g", value);
}

static void put_csv_field(Buffer *out, const Column *column, Field field) {
  if (column->unit == UNIT_TEXT)
    put_csv_text(out, field.text);
  else
    put_csv_number(out, "", field.value);
  if (!column->interval) return;
  put_csv_number(out, ",", field.low);
  put_csv_number(out, ",", field.high);
}

void table_to_csv(Buffer *out, const Table *table) {
  size_t width = table->width;
  while (!table->columns[width - 1].key) width--;
  for (size_t i = 0; i < width; i++) {
    const char *key = table->columns[i].key;
    buffer_puts(out, key);
    if (table->columns[i].interval) buffer_printf(out, ",%s_low,%s_high", key, key);
    buffer_puts(out, i + 1 < width ? "," : "\r\n");
  }
  for (size_t row = 0; row < table_height(table); row++) {
    for (size_t i = 0; i < width; i++) {
      put_csv_field(out, &table->columns[i], table_field(table, row, i));
      buffer_puts(out, i + 1 < width ? "," : "\r\n");
    }
  }
}
