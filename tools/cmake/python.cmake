# The Python package, with the library inside it. Only `--component python` installs it, as
# pyproject.toml asks for.
set(in_package DESTINATION jebena COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY src/python/jebena/ ${in_package} PATTERN __pycache__ EXCLUDE)
foreach(library jebena jebena_cuda)
  if(TARGET ${library})
    install(TARGETS ${library} LIBRARY ${in_package})
    set_target_properties(${library} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()
