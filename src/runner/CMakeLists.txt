clushible_module(runner clushible_connection clushible_protocol)

file(GLOB_RECURSE package CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python
     python/clushible_runner/*.py)
list(APPEND package sitecustomize.py)
list(TRANSFORM package PREPEND python/ OUTPUT_VARIABLE inputs)
add_custom_command(
  OUTPUT bundle
  COMMAND ${CMAKE_COMMAND} "-DFILES=${package}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/bundle -P
          ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake
  DEPENDS ${inputs} bundle.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python
  VERBATIM)

clushible_embed(runner shell_bootstrap python/bootstrap.sh)
clushible_embed(runner python_bootstrap python/bootstrap.py)
clushible_embed(runner python_bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
