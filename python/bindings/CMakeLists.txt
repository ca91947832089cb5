execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE feedmill_objects)
target_compile_options(_core PRIVATE ${FEEDMILL_WARNINGS})
target_compile_definitions(_core PRIVATE FEEDMILL_VERSION="${PROJECT_VERSION}")
# Calls inside the module go straight to their target, and cannot clash with another module's.
target_link_options(_core PRIVATE LINKER:-Bsymbolic)

if(NOT SKBUILD)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/feedmill)
endif()

# Importing the module for its type stub also shows a symbol that nothing defines.
add_custom_command(
  TARGET _core POST_BUILD
  COMMAND ${Python_EXECUTABLE} -P -m nanobind.stubgen --quiet --module _core
          --import $<TARGET_FILE_DIR:_core> --output-file $<TARGET_FILE_DIR:_core>/_core.pyi)
if(SKBUILD)
  install(TARGETS _core DESTINATION feedmill)
  install(FILES $<TARGET_FILE_DIR:_core>/_core.pyi DESTINATION feedmill)
endif()
