#include "cmd/report/html_page.h"

#include <math.h>

#include "base/embed.h"
#include "cmd/report/html.h"
#include "cmd/report/html_code.h"

extern const EmbeddedFile report_assets[];

static void put_field(Buffer *out, const Table *table, size_t row, size_t column) {
  const char *text = table_format(table, row, column);
  if (table->columns[column].unit == UNIT_TEXT) {
    html_printf(out, "<td>%s</td>", text);
    return;
  }
  double value = table_field(table, row, column).value;
  const char *interval = table_format_interval(table, row, column);
  buffer_puts(out, "<td class=\"number\" data-value=\"");
  if (isfinite(value)) buffer_printf(out, "%.9g", value);
  html_printf(out, "\">%s", text);
  if (*interval) html_printf(out, "<small>%s</small>", interval);
  html_printf(out, "</td>");
}

static void put_table(Buffer *out, const Table *whole) {
  const Table shown = table_for_people(whole), *table = &shown;
  if (table_height(table) == 0) return;
  html_printf(out, "<div class=\"scroll\"><table class=\"sortable\">\n<thead><tr>");
  for (const Column *column = table->columns; column < table->columns + table->width; column++) {
    html_printf(out, "<th class=\"%s\"><button type=\"button\">%s</button></th>",
                column->unit == UNIT_TEXT ? "text" : "number", column->title);
  }
  html_printf(out, "</tr></thead>\n<tbody>\n");
  for (size_t row = 0; row < table_height(table); row++) {
    html_printf(out, "<tr>");
    for (size_t column = 0; column < table->width; column++) put_field(out, table, row, column);
    html_printf(out, "</tr>\n");
  }
  html_printf(out, "</tbody></table></div>\n");
}

static void put_figures(Buffer *out, const Table *table) {
  html_printf(out, "<div class=\"figures\">\n");
  for (size_t i = 0; i < table->width; i++)
    html_printf(out, "<div class=\"figure\"><b>%s</b><span>%s</span></div>\n",
                table_format(table, 0, i), table->columns[i].title);
  html_printf(out, "</div>\n");
}

static void put_change(Buffer *out, const DocumentBlock *block) {
  html_printf(out, "<details><summary>%s</summary>\n", block->title);
  html_diff(out, block->before, block->text);
  html_printf(out, "</details>\n");
}

static void put_block(Buffer *out, const DocumentBlock *block) {
  switch (block->kind) {
  case BLOCK_HEADING: html_printf(out, "<h2>%s</h2>\n", block->text); break;
  case BLOCK_SUBHEADING: html_printf(out, "<h3>%s</h3>\n", block->text); break;
  case BLOCK_NOTE: html_printf(out, "<p class=\"note\">%s</p>\n", block->text); break;
  case BLOCK_WARNING: html_printf(out, "<p class=\"warning\">%s</p>\n", block->text); break;
  case BLOCK_FIGURES: put_figures(out, &block->table); break;
  case BLOCK_TABLE: put_table(out, &block->table); break;
  case BLOCK_PICTURE: buffer_puts(out, block->text); break;
  case BLOCK_SOURCE: html_source(out, block->text); break;
  case BLOCK_CHANGE: put_change(out, block); break;
  case BLOCK_DATA: break;
  }
}

void document_to_html(Buffer *out, const Document *document) {
  buffer_puts(out, embedded_text(report_assets, "head.html"));
  html_printf(out, "<title>%s · kernelite</title>\n", document->title);
  buffer_printf(out, "<style>\n%s</style>\n", embedded_text(report_assets, "report.css"));
  html_printf(out, "</head>\n<body>\n<main>\n<h1>%s</h1>\n", document->title);
  EACH (block, document->blocks) put_block(out, block);
  buffer_printf(out, "</main>\n<script>\n%s</script>\n</body>\n</html>\n",
                embedded_text(report_assets, "sort.js"));
}
