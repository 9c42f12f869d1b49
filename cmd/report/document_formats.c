#include "cmd/report/document_formats.h"

#include "base/file.h"
#include "cmd/report/html.h"
#include "cmd/report/markdown.h"
#include "search/store/output.h"

const char *const document_formats[] = {"html", "md", "csv", "json", NULL};

static Texts table_keys(const Document *document) {
  Texts keys = {0};
  EACH (block, document->blocks) {
    const char *key = block->key;
    if (key) texts_add_once(&keys, document->arena, key);
  }
  return keys;
}

// Its width is 0 if no table has the key.
static Table joined_table(const Document *document, const char *key) {
  Table joined = {.arena = document->arena};
  EACH (block, document->blocks) {
    if (!block->key || !text_equal(block->key, key) || !block->table.width) continue;
    joined.columns = block->table.columns;
    joined.width = block->table.width;
    EACH_VALUE (field, block->table.fields) PUSH(joined.arena, joined.fields, field);
  }
  return joined;
}

static void print_json(Buffer *out, const Document *document) {
  cJSON *root = json_new_object(document->arena);
  for (cJSON *fact = document->facts->child; fact; fact = fact->next)
    cJSON_AddItemReferenceToObject(root, fact->string, fact);
  Texts keys = table_keys(document);
  EACH_VALUE (key, keys) {
    Table table = joined_table(document, key);
    cJSON_AddItemReferenceToObject(root, key, table_to_json(&table));
  }
  buffer_printf(out, "%s\n", json_print(document->arena, root));
}

static bool print_csv(Buffer *out, const Document *document, Error *err) {
  Table table = joined_table(document, document->csv_table);
  if (table.width == 0)
    return FAIL(err, ERROR_INPUT, "this report has no table `%s`; it has %s", document->csv_table,
                texts_join(document->arena, table_keys(document), ", "));
  table_to_csv(out, &table);
  return true;
}

bool document_print(Buffer *out, const Document *document, const char *format, Error *err) {
  if (text_equal(format, "csv")) return print_csv(out, document, err);
  if (text_equal(format, "json"))
    print_json(out, document);
  else if (text_equal(format, "md"))
    document_to_markdown(out, document);
  else
    document_to_html(out, document);
  return true;
}

bool document_publish(const char **notice, const Document *document, const char *path, Error *err) {
  Buffer page = {.arena = document->arena};
  document_to_html(&page, document);
  return output_write_page(notice, document->arena, path, buffer_text(&page), err);
}
