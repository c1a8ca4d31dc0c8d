#!/usr/bin/env bash
# Compiles the library with MinGW after windows.h, whose macros take many ordinary names.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

{
  printf '#define NOMINMAX\n#include <windows.h>\n'
  find "$root/include" -name '*.hpp' -not -path '*video*' -printf '#include <%P>\n' | sort
  printf 'template class reprocs::%s;\n' 'Monitor<double>' 'Refit<float>' 'SelfScaledRecovery<float>' 'L1Recovery<float>'
} >"$scratch/windows.cpp"
CXX=x86_64-w64-mingw32-g++-posix compile_in_tree -fsyntax-only "$scratch/windows.cpp"
echo "The headers compile after windows.h."
