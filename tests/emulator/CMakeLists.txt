include(${PROJECT_SOURCE_DIR}/tools/cmake/kernel_sources.cmake)
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
jebena_find_library(boost_context boost/context/fiber.hpp)

# The stand-ins for NVIDIA's libraries.
add_library(emulator SHARED blas.cc blas_lt.cc memory.cc runtime.cc streams.cc threads.cc traffic.cc)
target_include_directories(emulator PUBLIC include ..)
target_link_libraries(emulator PUBLIC jebena PRIVATE external::boost_context)
# A fault jumps from one fiber's stack to another's, which fortified longjmp takes for an error.
target_compile_options(emulator PRIVATE -U_FORTIFY_SOURCE)

# The CUDA back end and every kernel, as the host compiler builds them on the stand-ins.
add_library(emulated_kernels OBJECT ${kernel_sources})
set_target_properties(emulated_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF
                      UNITY_BUILD ${JEBENA_UNITY})
set_source_files_properties(${back_end_kernels} PROPERTIES LANGUAGE CXX)
add_library(jebena_emulated MODULE ${back_end_sources} ${back_end_kernels})
target_link_libraries(jebena_emulated PRIVATE emulated_kernels)
target_link_options(jebena_emulated PRIVATE LINKER:--gc-sections LINKER:--no-undefined)
foreach(target emulated_kernels jebena_emulated)
  target_link_libraries(${target} PRIVATE emulator)
  target_compile_definitions(${target} PRIVATE JEBENA_GPU_CODE)
  target_compile_options(${target} PRIVATE -ffunction-sections -fno-strict-aliasing)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endforeach()

# ThreadSanitizer cannot follow the fibers that kernels run on. The back end's host code keeps it.
if(JEBENA_TSAN)
  set_source_files_properties(threads.cc ${kernel_sources} ${back_end_kernels}
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
