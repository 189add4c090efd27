# The tools share this one library.
add_library(jebena SHARED)
set(folders_above "")

# Adds src/NAME as a target that can include only its own headers and those of the folders added
# before it: each folder is on the include path through a link of its own. Further arguments are
# the libraries that it uses. Subfolders are part of it, but for those built apart.
function(jebena_add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/(cuda|mpi|nemo|download)/[^/]*$")
  if(NOT sources)
    return()
  endif()
  set(include_dir ${CMAKE_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${include_dir}/${name} SYMBOLIC)
  add_library(jebena_${name} OBJECT ${sources})
  set_target_properties(jebena_${name} PROPERTIES UNITY_BUILD ${JEBENA_UNITY})
  target_include_directories(jebena_${name} PUBLIC ${include_dir})
  target_link_libraries(jebena_${name} PUBLIC ${folders_above} PRIVATE OpenMP::OpenMP_CXX ${ARGN})
  target_link_libraries(jebena PRIVATE jebena_${name})
  set(folders_above ${folders_above} jebena_${name} PARENT_SCOPE)
endfunction()

jebena_add_folder(base Threads::Threads ZLIB::ZLIB BZip2::BZip2 LibLZMA::LibLZMA ICU::uc)
jebena_add_folder(io nlohmann_json::nlohmann_json external::xxhash)
jebena_add_folder(audio PkgConfig::sndfile external::soxr)
jebena_add_folder(text external::sentencepiece external::sentencepiece_train ICU::uc)
jebena_add_folder(lm)
jebena_add_folder(graph external::fst ${CMAKE_DL_LIBS})
jebena_add_folder(device ${CMAKE_DL_LIBS})
jebena_add_folder(tensor)
jebena_add_folder(feat Eigen3::Eigen)
jebena_add_folder(data nlohmann_json::nlohmann_json ICU::uc external::xxhash)
jebena_add_folder(nn)
jebena_add_folder(model)
jebena_add_folder(search)
jebena_add_folder(recognizer)
jebena_add_folder(loss)
jebena_add_folder(train)
jebena_add_folder(interop nlohmann_json::nlohmann_json external::zip)
jebena_add_folder(report nlohmann_json::nlohmann_json)

# Only the tools for published models link this. Its dependencies would slow every tool's start.
file(GLOB sources CONFIGURE_DEPENDS interop/nemo/*.cc interop/download/*.cc)
add_library(jebena_published STATIC ${sources})
set_target_properties(jebena_published PROPERTIES UNITY_BUILD ${JEBENA_UNITY})
target_link_libraries(jebena_published PUBLIC jebena PRIVATE nlohmann_json::nlohmann_json
                      external::curl external::crypto external::archive external::yaml-cpp)

target_compile_definitions(jebena_base PRIVATE JEBENA_VERSION="${PROJECT_VERSION}")
set_source_files_properties(io/compressed_matrix.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_include_directories(jebena INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
