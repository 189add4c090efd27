# tools/bench/some_name.cc becomes build/bench/bench-some-name.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
add_library(bench_workload STATIC workload.cc)
target_link_libraries(bench_workload PUBLIC jebena)
add_custom_target(benchmarks)
file(GLOB mains CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(REMOVE_ITEM mains workload.cc yardstick.cc)
foreach(main ${mains})
  string(REGEX REPLACE "\\.cc$" "" stem ${main})
  string(REPLACE "_" "-" name bench-${stem})
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE bench_workload)
  add_dependencies(benchmarks ${name})
endforeach()

# Only these two need oneDNN.
add_library(bench_yardstick STATIC yardstick.cc)
target_link_libraries(bench_yardstick PRIVATE jebena external::dnnl OpenMP::OpenMP_CXX)
target_link_libraries(bench-worker PRIVATE bench_yardstick)
target_link_libraries(bench-train-step PRIVATE bench_yardstick)

# This one counts on the emulated GPU.
target_link_libraries(bench-count-step PRIVATE emulator)
add_dependencies(bench-count-step jebena_emulated)

target_link_libraries(bench-serve-files PRIVATE serve_client)
target_link_libraries(bench-serve-streams PRIVATE serve_client)
