# asr-export-onnx builds its graphs with a static library. Only libjebena_protobuf.so, which it
# loads to write them, links to ONNX and Protocol Buffers.
jebena_find_library(onnx onnx/checker.h)
jebena_find_library(onnx_proto onnx/onnx_pb.h)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf)

add_library(jebena_protobuf MODULE src/interop/onnx/protobuf/serialize_onnx.cc)
target_include_directories(jebena_protobuf PRIVATE src)
target_compile_definitions(jebena_protobuf PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_link_libraries(jebena_protobuf PRIVATE external::onnx external::onnx_proto
                      PkgConfig::protobuf)
set_target_properties(jebena_protobuf PROPERTIES CXX_VISIBILITY_PRESET hidden)

file(GLOB sources CONFIGURE_DEPENDS src/interop/onnx/*.cc)
add_library(jebena_onnx STATIC ${sources})
set_target_properties(jebena_onnx PROPERTIES UNITY_BUILD ${JEBENA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(jebena_onnx PUBLIC jebena PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(jebena_onnx jebena_protobuf)
target_link_libraries(asr-export-onnx PRIVATE jebena_onnx)
