find_package(benchmark REQUIRED)

function(reprocs_add_benchmark name folder)
  reprocs_add(${name} SOURCES ${folder}/*.cpp
              LINK reprocs_instances benchmark::benchmark_main CLI11::CLI11 nlohmann_json::nlohmann_json ${ARGN})
  if(TARGET ${name})
    reprocs_define_paths(${name})
  endif()
endfunction()

reprocs_add_benchmark(speed_bench speed)
reprocs_add_benchmark(video_bench video reprocs_opencv opencv_bgsegm reprocs_cli_lib)
reprocs_add_benchmark(command_bench command reprocs_cli_lib)
reprocs_add_benchmark(experiments experiments)
if(TARGET experiments AND TARGET reprocs_opencv)
  target_link_libraries(experiments PRIVATE reprocs_opencv)
  target_compile_definitions(experiments PRIVATE REPROCS_WITH_VIDEO)
endif()
