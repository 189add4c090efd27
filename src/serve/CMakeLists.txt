# Only asr-serve links this, so that other tools start without Poco.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(jebena_serve STATIC ${sources})
set_target_properties(jebena_serve PROPERTIES UNITY_BUILD ${JEBENA_UNITY})
target_link_libraries(jebena_serve PUBLIC jebena external::PocoNet external::PocoFoundation
                      Threads::Threads)

# page.cc includes each file of the page as a string literal.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(path ${page_files})
  get_filename_component(name ${path} NAME)
  file(READ ${path} text)
  file(CONFIGURE OUTPUT page/${name}.inc CONTENT "R\"page(@text@)page\"\n" @ONLY)
endforeach()
target_include_directories(jebena_serve PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page)
