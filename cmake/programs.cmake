# What the project's own programs share. None of it reaches a consumer of reprocs::reprocs.
option(REPROCS_BUILD_COMMAND "Build the reprocs command (needs CLI11, nlohmann/json and libcsv)" ON)
option(REPROCS_BUILD_TESTS "Build the tests (needs GoogleTest)" ON)
option(REPROCS_BUILD_BENCHMARKS "Build the benchmarks and experiments (needs Google Benchmark)" ON)
option(REPROCS_BUILD_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)
option(REPROCS_WITH_VIDEO "Build the video programs if OpenCV is found" ON)
option(REPROCS_STRICT "Turn on the project's warnings" OFF)
option(REPROCS_SLOW_TESTS "Also test that each header compiles alone" OFF)
option(REPROCS_LINT "Make each target one translation unit, for clang-tidy" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(reprocs_settings INTERFACE)
target_link_libraries(reprocs_settings INTERFACE reprocs::reprocs OpenMP::OpenMP_CXX)
target_include_directories(reprocs_settings INTERFACE ${PROJECT_SOURCE_DIR})
# Eigen's own threads would ignore the `threads` option.
target_compile_definitions(reprocs_settings INTERFACE EIGEN_DONT_PARALLELIZE REPROCS_VERSION="${PROJECT_VERSION}")

if(REPROCS_STRICT)
  target_compile_options(reprocs_settings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
  # g++ 12 reports its own AVX-512 intrinsics wherever Eigen inlines them.
  target_compile_options(reprocs_settings INTERFACE "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
  # It also takes the free() in Eigen's resize for a use after free, on some processors.
  target_compile_options(reprocs_settings INTERFACE
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,12>>:-Wno-use-after-free>)
  # Errors on the compilers that we test; a newer one's new warning must not stop a user's first build.
  target_compile_options(reprocs_settings INTERFACE
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Werror>
    $<$<AND:$<CXX_COMPILER_ID:Clang>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,15>>:-Werror>)
endif()

if(REPROCS_BUILD_COMMAND OR REPROCS_BUILD_BENCHMARKS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()

if(REPROCS_WITH_VIDEO)
  set(opencv_modules core imgproc imgcodecs video videoio)
  find_package(OpenCV QUIET COMPONENTS ${opencv_modules})
  if(OpenCV_FOUND AND OpenCV_VERSION VERSION_GREATER_EQUAL 4)
    list(TRANSFORM opencv_modules PREPEND opencv_)
    add_library(reprocs_opencv INTERFACE)
    target_link_libraries(reprocs_opencv INTERFACE ${opencv_modules})
    # Each module that is loaded but not used adds to a program's start-up time.
    target_link_options(reprocs_opencv INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
  else()
    message(STATUS "OpenCV 4 or 5 not found: building without video")
  endif()
endif()

# reprocs_add(NAME [LIBRARY] [BATCHES n] SOURCES globs... [EXCLUDE regex] [LINK targets...])
# Adds a program or static library, unless no source matches or a target in LINK is not part of this build.
# The sources are merged into n translation units (default 1), since each unit pays for Eigen's templates again.
function(reprocs_add name)
  cmake_parse_arguments(PARSE_ARGV 1 arg LIBRARY "BATCHES;EXCLUDE" "SOURCES;LINK")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_SOURCES})
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  if(NOT sources)
    return()
  endif()
  foreach(needed IN LISTS arg_LINK)
    if(NOT TARGET ${needed})
      message(STATUS "Skipping ${name}: this build has no ${needed}")
      return()
    endif()
  endforeach()

  if(arg_LIBRARY)
    add_library(${name} STATIC ${sources})
  else()
    add_executable(${name} ${sources})
  endif()
  target_link_libraries(${name} PUBLIC reprocs_settings ${arg_LINK})

  if(REPROCS_LINT OR NOT arg_BATCHES)
    set(arg_BATCHES 1)
  endif()
  list(LENGTH sources count)
  math(EXPR batch_size "(${count} + ${arg_BATCHES} - 1) / ${arg_BATCHES}")
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch_size})
endfunction()

# Tells a test or benchmark where the sources and the built command are.
function(reprocs_define_paths name)
  target_compile_definitions(${name} PRIVATE REPROCS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  get_target_property(linked ${name} LINK_LIBRARIES)
  if(reprocs_cli_lib IN_LIST linked AND TARGET reprocs_cli)
    target_compile_definitions(${name} PRIVATE REPROCS_COMMAND="$<TARGET_FILE:reprocs_cli>")
    add_dependencies(${name} reprocs_cli)
  endif()
endfunction()

# For code whose speed does not matter: -O1 compiles Eigen much faster than -O3, and runs it much faster than -O0.
set(reprocs_quick_compile $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O1>)

# Everything that ctest runs.
add_custom_target(test_programs)

# The project's programs use reprocs::compiled too. As unity files, ./dev lint finds its sources.
target_link_libraries(reprocs_compiled PRIVATE reprocs_settings)
set_target_properties(reprocs_compiled PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 1)
if(REPROCS_LINT)
  set_target_properties(reprocs_compiled PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endif()
add_library(reprocs_instances ALIAS reprocs_compiled)
