clushible_module(runner clushible_connection clushible_protocol)

set(python ${PROJECT_SOURCE_DIR}/runner)
file(GLOB_RECURSE package CONFIGURE_DEPENDS RELATIVE ${python} ${python}/clushible_runner/*.py
     ${python}/clushible_runner/*.txt ${python}/clushible_runner/selftest/project/*)
list(FILTER package EXCLUDE REGEX __pycache__)
list(REMOVE_DUPLICATES package)
list(APPEND package getpass.py)
list(TRANSFORM package PREPEND ${python}/ OUTPUT_VARIABLE inputs)
add_custom_command(
  OUTPUT bundle
  COMMAND ${CMAKE_COMMAND} "-DFILES=${package}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/bundle -P
          ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake
  DEPENDS ${inputs} bundle.cmake
  WORKING_DIRECTORY ${python}
  VERBATIM)

clushible_embed(runner shell_bootstrap ${python}/bootstrap.sh)
clushible_embed(runner python_bootstrap ${python}/bootstrap.py)
clushible_embed(runner python_bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
