kernelite_library(eval_judge eval_estimate eval_plan eval_ptx eval_lang eval_python)

file(GLOB parts CONFIGURE_DEPENDS */*.c)
target_sources(eval_judge PRIVATE ${parts})
