// export.h: a kernel on its way out, and the forms that it can take. docs/export.md describes
// them.
#pragma once

#include "eval/plan/kernel.h"
#include "search/operators/template.h"

// A kernel that was accepted, and where.
typedef struct {
  const Problem *problem;
  Source source;
  Evaluation evaluation;
  Chip chip;
  const char *run; // the name of its folder
  int id;
} Winner;

typedef struct {
  Arena *arena;
  const Winner *winner;
  const char *name; // for identifiers
  const char *stem; // for files
  Texts provenance; // its run, device and result, a line each
  cJSON *data;      // for the templates, with all that launcher.cu needs
  const Templates *templates;
  Attachments files; // the main one first
} Export;

typedef struct {
  const char *suffix; // of the main file; NULL if it is a folder as a whole
  bool lone;          // it is one file
  bool (*make)(Export *product, Error *err);
} Form;

extern const Form cuda_form, torch_form, kernelbench_form, sol_form;

// `stem` may be NULL, for one made of the problem's name.
bool export_make(Attachments *out, Arena *arena, const Form *form, const Winner *winner,
                 const char *stem, Error *err);

// For the forms.

const char *export_render(const Export *product, const char *template_name);
void export_add(Export *product, const char *name, const char *text);
void export_set(Export *product, const char *key, const char *text);

// "90a" for Hopper, as the compiler chose it.
const char *export_architecture(const Export *product);
