# Writes OUTPUT, a C file that holds the files of OUTPUT.list in the array SYMBOL, by their paths
# from FOLDER. See base/embed.h.
file(READ ${OUTPUT}.list paths)
string(STRIP "${paths}" paths)
list(SORT paths)
set(code "#include \"base/embed.h\"\nconst EmbeddedFile ${SYMBOL}[] = {\n")
foreach(whole ${paths})
  file(RELATIVE_PATH path ${FOLDER} ${whole})
  file(READ ${whole} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND code "  {\"${path}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  {0, 0}};\n")
