find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json 3 REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)

# For libraries whose package files are missing, or demand more than we use, in Debian or
# conda-forge (oneDNN's asks for OpenCL).
function(jebena_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(external::${name} UNKNOWN IMPORTED)
  set_target_properties(external::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
jebena_find_library(dnnl dnnl.h)  # For the benchmarks only.
jebena_find_library(soxr soxr.h)
jebena_find_library(fst fst/fst.h)
jebena_find_library(zip zip.h)
jebena_find_library(curl curl/curl.h)
jebena_find_library(crypto openssl/evp.h)
jebena_find_library(archive archive.h)
jebena_find_library(yaml-cpp yaml-cpp/yaml.h)
jebena_find_library(sentencepiece sentencepiece_processor.h)
jebena_find_library(sentencepiece_train sentencepiece_trainer.h)
find_path(xxhash_INCLUDE_DIR xxhash.h REQUIRED)  # Used header-only.
add_library(external::xxhash INTERFACE IMPORTED)
target_include_directories(external::xxhash INTERFACE ${xxhash_INCLUDE_DIR})
