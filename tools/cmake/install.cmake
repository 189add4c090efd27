# A tree that may be moved: its programs find lib/ from where they are, and its recipes bin/.
include(CMakePackageConfigHelpers)

get_directory_property(tool_targets DIRECTORY bin BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM tool_targets tools)
install(TARGETS ${tool_targets} DESTINATION bin)
set_target_properties(${tool_targets} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)

install(TARGETS jebena EXPORT jebena DESTINATION lib INCLUDES DESTINATION include)
set(library_targets jebena)
foreach(back_end jebena_cuda jebena_mpi jebena_protobuf)
  if(TARGET ${back_end})
    install(TARGETS ${back_end} DESTINATION lib)
    list(APPEND library_targets ${back_end})
  endif()
endforeach()
# Dependencies outside the system's folders, as conda-forge's and CUDA's are, stay where they are.
set_target_properties(${library_targets} PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(${library_targets} ${tool_targets} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(FILES src/recognizer/jebena.h src/recognizer/jebena_c.h DESTINATION include/jebena)
configure_file(tools/cmake/jebena.pc.in jebena.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/jebena.pc DESTINATION lib/pkgconfig)
target_compile_features(jebena INTERFACE $<INSTALL_INTERFACE:cxx_std_17>)
install(EXPORT jebena NAMESPACE jebena:: FILE jebena-config.cmake DESTINATION lib/cmake/jebena)
write_basic_package_version_file(jebena-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_BINARY_DIR}/jebena-config-version.cmake DESTINATION lib/cmake/jebena)

install(DIRECTORY egs DESTINATION share/jebena USE_SOURCE_PERMISSIONS PATTERN work EXCLUDE)
install(DIRECTORY docs DESTINATION share/jebena)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/jebena)
