find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
set(CMAKE_CXX_FLAGS_RELEASE "-O0")  # The library does the work; tests should compile fast.

add_subdirectory(emulator)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
set_target_properties(test_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE
  JEBENA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" JEBENA_BIN_DIR="${CMAKE_BINARY_DIR}/bin")
target_link_libraries(test_support PUBLIC jebena emulator GTest::gmock GTest::gtest
                      OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# One program per folder, compiled as one unit, since parsing GoogleTest costs more than the tests.
add_custom_target(tests)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    set_target_properties(${folder}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${folder}_test PRIVATE test_support GTest::gtest_main)
    add_dependencies(tests ${folder}_test)
    add_test(NAME ${folder} COMMAND ${folder}_test)
  endif()
endforeach()
target_link_libraries(optim_test PRIVATE Eigen3::Eigen)
target_link_libraries(onnx_test PRIVATE jebena_onnx)
target_link_libraries(published_test PRIVATE jebena_published)
add_dependencies(test_support jebena_emulated)
add_dependencies(tests tools)
foreach(target jebena_cuda nccl_api_check)
  if(TARGET ${target})
    add_dependencies(tests ${target})
  endif()
endforeach()

# The interfaces for other languages are tested in those.
enable_language(C)
add_executable(jebena-c-test recognizer/jebena_c_test.c)
set_target_properties(jebena-c-test PROPERTIES C_STANDARD 99)
target_compile_options(jebena-c-test PRIVATE -Wall -Wextra -Wpedantic -Wstrict-prototypes -Werror)
target_link_libraries(jebena-c-test PRIVATE jebena)
add_dependencies(tests jebena-c-test)
add_test(NAME c COMMAND jebena-c-test ${CMAKE_CURRENT_SOURCE_DIR}/data/digits)
add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${CMAKE_BINARY_DIR})
set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77)

# The program that the tests of ranks start under mpirun, and its stand-in for NCCL.
add_executable(ranks-driver distributed/driver.cc)
target_link_libraries(ranks-driver PRIVATE jebena emulator)
add_dependencies(distributed_test ranks-driver)
if(TARGET jebena_mpi)
  add_library(emulated_nccl MODULE distributed/emulated_nccl.cc)
  target_link_libraries(emulated_nccl PRIVATE emulator MPI::MPI_CXX)
  add_dependencies(distributed_test emulated_nccl)
endif()

# The server's tests start it and talk to it, as its benchmarks do.
add_library(serve_client STATIC serve/client.cc)
target_include_directories(serve_client PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(serve_client PRIVATE JEBENA_BIN_DIR="${CMAKE_BINARY_DIR}/bin")
target_link_libraries(serve_client PUBLIC jebena external::PocoNet external::PocoFoundation
                      nlohmann_json::nlohmann_json Threads::Threads)
add_dependencies(serve_client asr-serve)
target_link_libraries(serve_test PRIVATE serve_client jebena_serve)
