# Provides Eigen3::Eigen, or sets reprocs_eigen_error. Shared by the build and the installed package.
set(reprocs_eigen_error "")
if(NOT TARGET Eigen3::Eigen)
  # Unversioned, because a request for 3.4 rejects Eigen 5 and one for 3.4...5 rejects 3.4.0.
  find_package(Eigen3 QUIET NO_MODULE)
endif()
if(NOT TARGET Eigen3::Eigen)
  set(reprocs_eigen_error "reprocs needs Eigen 3.4 or 5: install it (Debian: libeigen3-dev) or set Eigen3_DIR")
elseif(Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
  set(reprocs_eigen_error "reprocs needs Eigen 3.4 or 5, but ${Eigen3_DIR} holds ${Eigen3_VERSION}")
endif()
