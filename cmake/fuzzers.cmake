# One libFuzzer program for each tests/fuzz/*.cpp.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  reprocs_add(${name} SOURCES ${source} LINK reprocs_cli_lib)
  if(TARGET ${name})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
