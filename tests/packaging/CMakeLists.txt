# These tests run the compiler, so they get this build's compiler and dependencies through the environment.
get_target_property(eigen_includes Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
list(JOIN eigen_includes ":" eigen_path)
set(environment CXX=${CMAKE_CXX_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR} Eigen3_DIR=${Eigen3_DIR}
                EIGEN_INCLUDE=${eigen_path})

function(reprocs_add_script_test name script)
  add_test(NAME packaging.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  # The cost starts these long tests first.
  set_tests_properties(packaging.${name} PROPERTIES LABELS packaging ENVIRONMENT "${environment}" COST 100)
endfunction()

if(TARGET reprocs_opencv)
  list(JOIN OpenCV_INCLUDE_DIRS ":" opencv_path)
  list(APPEND environment OPENCV_INCLUDE=${opencv_path})
  reprocs_add_script_test(docs_compile docs.sh)
endif()
# They take five minutes, so the release preset, which CI runs, leaves them to `./dev check clang`.
if(REPROCS_SLOW_TESTS)
  reprocs_add_script_test(headers_compile_alone headers.sh)
  reprocs_add_script_test(compiled consumer.sh compiled)
endif()
reprocs_add_script_test(includes_run_one_way layers.sh)
foreach(route vendored add_subdirectory fetch_content find_package pkg_config)
  reprocs_add_script_test(${route} consumer.sh ${route})
endforeach()

if(REPROCS_LINT)
  reprocs_add(consumer SOURCES consumer/*.cpp EXCLUDE watcher)
endif()
