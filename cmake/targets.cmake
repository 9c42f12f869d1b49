# Every folder is built the same way; these functions are that way.

function(kernelite_folder folder)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endfunction()

# kernelite_library(NAME LINKS…): every C file of this folder but main.c.
function(kernelite_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# kernelite_program(NAME LINKS…): this folder's main.c. Programs find each other side by side.
function(kernelite_program name)
  add_executable(${name} main.c)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

# kernelite_embed(TARGET SYMBOL FOLDER [PATTERNS…]): the files under FOLDER, or those that match, as
# `const EmbeddedFile SYMBOL[]`.
function(kernelite_embed target symbol folder)
  if(ARGN)
    list(TRANSFORM ARGN PREPEND ${folder}/)
    file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  else()
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  # It changes only when the list does, so that a file that is removed leaves the program too.
  file(CONFIGURE OUTPUT ${output}.list CONTENT "${files}" @ONLY)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DFOLDER=${folder} -DOUTPUT=${output} -P ${script}
    DEPENDS ${files} ${output}.list ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# kernelite_tests(LINKS… [NEEDS TARGETS…]): a program and a test for each *_test.c of this folder.
# The folder's other C files are shared among them. A *_torch_test.c is slow, and gets PyTorch.
function(kernelite_tests)
  cmake_parse_arguments(ARG "" "" NEEDS ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" prefix ${folder})
  file(GLOB tests CONFIGURE_DEPENDS *_test.c)
  file(GLOB shared CONFIGURE_DEPENDS *.c)
  list(FILTER shared EXCLUDE REGEX "_test\\.c$")
  set(links test_support ${ARG_UNPARSED_ARGUMENTS})
  if(shared)
    add_library(${prefix}_shared STATIC ${shared})
    target_link_libraries(${prefix}_shared PUBLIC ${links})
    set(links ${prefix}_shared)
  endif()
  foreach(source ${tests})
    get_filename_component(stem ${source} NAME_WE)
    set(name ${prefix}_${stem})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${links})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    if(ARG_NEEDS)
      add_dependencies(${name} ${ARG_NEEDS})
    endif()
    if(name MATCHES "_torch_test$")
      kernelite_torch_test(${name} $<TARGET_FILE:${name}>)
    else()
      add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endif()
    if(name IN_LIST KERNELITE_LONG_TESTS)
      set_tests_properties(${name} PROPERTIES COST 100)
    endif()
  endforeach()
endfunction()

# kernelite_torch_test(NAME COMMAND…): a slow test, run by tests/with_torch.
function(kernelite_torch_test name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/with_torch ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS slow TIMEOUT 1800)
endfunction()

# kernelite_bundle(TARGETS… [FILES PATHS…]): more for the target `bundle`. Files and folders keep
# their paths from the root of the checkout.
function(kernelite_bundle)
  cmake_parse_arguments(ARG "" "" FILES ${ARGN})
  set_property(GLOBAL APPEND PROPERTY KERNELITE_BUNDLE_TARGETS ${ARG_UNPARSED_ARGUMENTS})
  set_property(GLOBAL APPEND PROPERTY KERNELITE_BUNDLE_FILES ${ARG_FILES})
endfunction()
