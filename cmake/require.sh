# shellcheck shell=bash
# `require PACKAGE...` for ./dev: installs missing Debian packages, or names them where it cannot.

# Whether one of the usual prefixes holds this header.
has_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"/usr:/usr/local:/opt/homebrew:${CONDA_PREFIX:-}:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -n $prefix && -e $prefix/include/$1 ]] && return
  done
  return 1
}

has_program() { command -v "$1" >/dev/null; }

is_installed() {
  if has_program apt-get; then
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
    return
  fi
  case $1 in
    g++) has_program "${CXX:-c++}" ;;
    ninja-build) has_program ninja ;;
    gnuplot-nox) has_program gnuplot ;;
    dpkg-dev) has_program dpkg-shlibdeps ;;
    qemu-user) has_program qemu-aarch64 ;;
    g++-aarch64-linux-gnu) has_program aarch64-linux-gnu-g++ ;;
    libomp-dev | libclang-rt-dev) has_program clang ;;
    googletest) [[ -d /usr/src/googletest ]] ;;
    libeigen3-dev) has_header eigen3/Eigen/Core ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libcsv-dev) has_header csv.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    python3-venv | python3-dev) has_program python3 ;;
    libopencv-dev) has_header opencv4/opencv2/core.hpp ;;
    *) has_program "$1" ;;
  esac
}

require() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  has_program apt-get || fail "install these first (the names are Debian's): ${missing[*]}"
  if ((EUID != 0)); then
    has_program sudo || fail "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable third-party source fails the update, yet the install may still succeed.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}
