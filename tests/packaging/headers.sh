#!/usr/bin/env bash
# Compiles each public header alone, included twice.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

# Parsing <Eigen/Core> is most of each compile, and every header with numerics gets it from core/.
echo '#include <Eigen/Core>' >"$scratch/eigen.hpp"
compile_in_tree -x c++-header "$scratch/eigen.hpp" -o "$scratch/eigen.hpp.gch"

cd "$root/include"
shopt -s globstar failglob
status=0
for header in reprocs/**/*.hpp; do
  [[ -n ${OPENCV_INCLUDE:-} || $header != reprocs/video* ]] || continue
  printf '#include <%s>\n' "$header" "$header" >"$scratch/alone.cpp"
  compile_in_tree -fsyntax-only -include "$scratch/eigen.hpp" "$scratch/alone.cpp" || {
    echo "$header does not compile alone" >&2
    status=1
  }
done
exit $status
