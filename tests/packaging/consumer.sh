#!/usr/bin/env bash
# consumer.sh ROUTE: builds and runs consumer/ outside the checkout, getting reprocs by that route.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
cd "$scratch"
cp -R "$root/tests/packaging/consumer" .
mkdir source built
cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,include} source

install_and_move() {
  cmake -S source -B installing -DREPROCS_BUILD_PROGRAMS=OFF -DCMAKE_INSTALL_PREFIX="$scratch/installed"
  cmake --install installing
  mv installed moved
  rm -rf source installing
}

build_with_cmake() {
  cmake -S consumer -B built "$@"
  cmake --build built --parallel 1
}

case $1 in
  vendored)
    CPLUS_INCLUDE_PATH=$EIGEN_INCLUDE compile -Isource/include consumer/{main,spike}.cpp -o built/consumer
    ;;
  add_subdirectory)
    build_with_cmake -DSUBDIRECTORY="$scratch/source"
    ;;
  fetch_content)
    # Run from a git hook, these would point at the developer's own repository.
    unset "${!GIT_@}"
    export GIT_CONFIG_GLOBAL=/dev/null
    git -C source init --quiet --initial-branch=main
    git -C source add .
    git -C source -c user.name=test -c user.email=test@example.invalid commit --quiet --message=Snapshot
    build_with_cmake -DREPOSITORY="file://$scratch/source"
    ;;
  find_package)
    install_and_move
    build_with_cmake -DCMAKE_PREFIX_PATH="$scratch/moved"
    grep -F "$scratch/moved" <(grep ^reprocs_DIR built/CMakeCache.txt) || fail "another installation was found"
    cmake built -DCOMPONENTS="OPTIONAL_COMPONENTS;nonesuch" || fail "an optional component was required"
    ! cmake built -DCOMPONENTS="COMPONENTS;nonesuch" 2>refusal || fail "an unknown component was accepted"
    grep -F "no component 'nonesuch'" refusal || fail "the refusal does not name the component"
    ;;
  compiled)
    install_and_move
    build_with_cmake -DCMAKE_PREFIX_PATH="$scratch/moved" -DCOMPILED=ON
    built/watcher
    ! nm --demangle --defined-only built/CMakeFiles/watcher.dir/watcher.cpp.o | grep -E 'Parts::|ColdStart<.*>::learn' ||
      fail "the consumer's file compiled the numerics again"
    ;;
  pkg_config)
    install_and_move
    export PKG_CONFIG_PATH=$scratch/moved/share/pkgconfig:${Eigen3_DIR:?}/../../pkgconfig
    read -ra flags < <(pkg-config --cflags --libs reprocs)
    compile "${flags[@]}" consumer/{main,spike}.cpp -o built/consumer
    ;;
  *) fail "unknown route: $1" ;;
esac
built/consumer
