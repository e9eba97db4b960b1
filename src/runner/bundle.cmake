# Joins FILES into OUTPUT, each as a form feed, its name, a newline and its text.
string(ASCII 12 separator)
file(WRITE ${OUTPUT} "")
foreach(name IN LISTS FILES)
  file(READ ${name} text)
  file(APPEND ${OUTPUT} "${separator}${name}\n${text}")
endforeach()
