# NAME_fuzz.cc becomes build/fuzz/NAME under JEBENA_FUZZ, which tools/fuzz.sh sets. Otherwise the
# files are only compiled, with the tests, so that they keep up with the library.
file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cc)
add_library(fuzz_support OBJECT harness.cc edited_file.cc ../support/paths.cc ../support/scratch.cc)
target_include_directories(fuzz_support PUBLIC ..)
target_compile_definitions(fuzz_support PRIVATE
  JEBENA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" JEBENA_BIN_DIR="${CMAKE_BINARY_DIR}/bin")
target_link_libraries(fuzz_support PUBLIC jebena)

if(NOT JEBENA_FUZZ)
  add_library(fuzz_targets OBJECT ${targets})
  target_link_libraries(fuzz_targets PRIVATE fuzz_support external::PocoNet)
  target_compile_options(fuzz_support PUBLIC -O0)
  add_dependencies(tests fuzz_targets)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/fuzz)
foreach(source ${targets})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${target} PRIVATE fuzz_support)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(nemo_fuzz PRIVATE jebena_published)
target_link_libraries(request_fuzz PRIVATE jebena_serve)
