# shellcheck shell=bash
# Gives a packaging test the checkout's path, a scratch folder outside it, and a compiler with a careful user's flags.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$*" >&2
  exit 1
}

compile() { "${CXX:-c++}" -std=c++20 -Wall -Wextra -Wpedantic "$@"; }

# Compiles against the checkout's headers, Eigen and, where the build has it, OpenCV.
compile_in_tree() {
  CPLUS_INCLUDE_PATH=$EIGEN_INCLUDE${OPENCV_INCLUDE:+:$OPENCV_INCLUDE} compile -I"$root/include" "$@"
}
