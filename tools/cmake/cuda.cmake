include(${CMAKE_CURRENT_LIST_DIR}/kernel_sources.cmake)
# libjebena_cuda.so: the CUDA device, and every kernel of the library as built by nvcc.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "nvcc was not found, so there will be no CUDA back end")
  return()
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # sm_86 and sm_89 run sm_80's code. The driver compiles sm_90's PTX for later cards.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)
find_package(CUDAToolkit)
if(NOT TARGET CUDA::cublas OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.5)
  message(WARNING "The CUDA back end needs CUDA 12.5 or later with cuBLAS, so it is left out")
  return()
endif()

# One unit, since nvcc takes longer over the headers than over a file's kernels.
set(kernel_unit ${CMAKE_BINARY_DIR}/cuda/kernels.cu)
list(TRANSFORM kernel_sources REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${kernel_unit} CONTENT "${includes}")

add_library(jebena_cuda MODULE ${back_end_sources} ${back_end_kernels} ${kernel_unit})
target_link_libraries(jebena_cuda PRIVATE jebena CUDA::cublas CUDA::cublasLt CUDA::cudart_static)
target_compile_definitions(jebena_cuda PRIVATE JEBENA_GPU_CODE)
# nvcc also compiles the ops around the kernels. They are hidden and unused, so the linker drops
# them, and they need no optimising. The linter reads the back end as the emulated device builds it.
set(CMAKE_CUDA_FLAGS_RELEASE "")
set_target_properties(jebena_cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
                      CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
set(nvcc_options -Xcompiler=-ffunction-sections -Xptxas=--warn-on-spills --threads=0)
if(JEBENA_WERROR)
  list(APPEND nvcc_options -Werror=all-warnings)
endif()
target_compile_options(jebena_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
target_link_options(jebena_cuda PRIVATE LINKER:--gc-sections LINKER:--no-undefined)

find_path(nccl_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(nccl_INCLUDE_DIR)
  add_library(nccl_api_check OBJECT EXCLUDE_FROM_ALL tests/gpu/nccl_api_check.cc)
  target_include_directories(nccl_api_check SYSTEM PRIVATE ${nccl_INCLUDE_DIR})
  target_link_libraries(nccl_api_check PRIVATE jebena CUDA::toolkit)
endif()
