#!/usr/bin/env bash
# Compiles every ```cpp block of README.md and docs/*.md. Errors point at the page and line.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"
awk -v out="$scratch" -f tests/packaging/extract_blocks.awk README.md docs/*.md
[[ -s $scratch/fragments.inc ]] || fail "no code was found in the manual"

# All fragments share one translation unit, so that the library is parsed once.
{
  printf '#include <%s>\n' fstream iostream sstream vector reprocs/reprocs.hpp
  cat "$scratch/includes.inc" "$scratch/fragments.inc"
} >"$scratch/fragments.cpp"
compile_in_tree -fsyntax-only -Wno-unused -Wno-unused-parameter "$scratch"/*.cpp
