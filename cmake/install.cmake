# The install rules and the packages. Every installed path is relative, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(DIRECTORY include/reprocs TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
foreach(program reprocs_cli reprocs-video)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/reprocs)
install(TARGETS reprocs EXPORT reprocs-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT reprocs-targets NAMESPACE reprocs:: DESTINATION ${package_dir})
write_basic_package_version_file(reprocs-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
file(GLOB instances cmake/instances_*.cpp)
install(FILES cmake/reprocs-config.cmake cmake/find_eigen.cmake cmake/compiled.cmake ${instances}
              ${PROJECT_BINARY_DIR}/reprocs-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH includedir_from_pkgconfig ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/reprocs.pc.in reprocs.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/reprocs.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

# A package built for this processor alone would crash on another.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_FLAGS MATCHES "=native")
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The reprocs authors")
  set(CPACK_PACKAGE_VENDOR "The reprocs authors")
  set(CPACK_PACKAGE_DESCRIPTION "The header-only C++20 library and the reprocs command.")
  set(CPACK_PACKAGE_FILE_NAME reprocs-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev (>= 3.4)")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
