# reprocs::compiled: the trackers and Monitor, compiled once. Shared by the build and the installed package.
# It is built in the consumer's project, with that project's flags, and only if something links it.
function(reprocs_add_compiled name)
  set(parts analysis double float monitor)
  list(TRANSFORM parts REPLACE ".+" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/instances_\\0.cpp")
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${parts})
  target_link_libraries(${name} PUBLIC reprocs::reprocs)
  target_compile_definitions(${name} PUBLIC REPROCS_COMPILED)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

if(NOT TARGET reprocs_compiled)
  reprocs_add_compiled(reprocs_compiled)
  add_library(reprocs::compiled ALIAS reprocs_compiled)
endif()
