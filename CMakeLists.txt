cmake_minimum_required(VERSION 3.21)
project(reprocs VERSION 0.2.0 DESCRIPTION "Robust subspace tracking (online robust PCA) on Eigen" LANGUAGES CXX)

option(REPROCS_BUILD_PROGRAMS "Build the command, examples, tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(REPROCS_BUILD_PYTHON "Build the Python package's modules (needs nanobind)" OFF)
option(REPROCS_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

if(SKBUILD)
  # pip brings Eigen as a build requirement, in a folder that cmeel names.
  execute_process(COMMAND ${Python_EXECUTABLE} -m cmeel cmake OUTPUT_VARIABLE Eigen3_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
include(cmake/find_eigen.cmake)
if(reprocs_eigen_error)
  message(FATAL_ERROR "${reprocs_eigen_error}")
endif()

# All that a consumer gets. No -march here: mixing it across translation units corrupts Eigen's heap.
add_library(reprocs INTERFACE)
add_library(reprocs::reprocs ALIAS reprocs)
target_include_directories(reprocs INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(reprocs INTERFACE cxx_std_20)
target_link_libraries(reprocs INTERFACE Eigen3::Eigen)

include(cmake/compiled.cmake)

if(REPROCS_BUILD_PROGRAMS)
  include(cmake/programs.cmake)
  enable_testing()
  add_subdirectory(examples)
  if(REPROCS_BUILD_TESTS)
    add_subdirectory(tests)
  endif()
  if(REPROCS_BUILD_FUZZERS)
    include(cmake/fuzzers.cmake)
  endif()
  if(REPROCS_BUILD_BENCHMARKS)
    add_subdirectory(bench)
  endif()
endif()

if(REPROCS_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(REPROCS_INSTALL)
  include(cmake/install.cmake)
endif()
