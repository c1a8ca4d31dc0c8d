#!/usr/bin/env bash
# Includes run one way: core, linalg, the policies, the trackers, the add-ons. Only video/ may use OpenCV.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

base="core linalg stats"
trackers="$base recovery detection update init adaptive tracker.hpp trackers trackers.hpp"
# What each folder or top-level header may include, besides itself.
declare -A allowed=(
  [core]=""
  [linalg]="core"
  [stats]="core linalg"
  [adaptive]="$base recovery"
  [recovery]=$base [detection]=$base [update]=$base [init]=$base
  [tracker.hpp]=$base
  [trackers]="$base recovery detection update init adaptive tracker.hpp"
  [trackers.hpp]=$trackers
  [io]=$trackers [offline]=$trackers [sim]=$trackers
  [monitor]="$trackers io offline instances.hpp"
  [video]="$trackers io offline"
  [reprocs.hpp]="$trackers io offline monitor instances.hpp"
  [instances.hpp]="$trackers io offline monitor reprocs.hpp"
)

cd "$root/include/reprocs"
shopt -s globstar failglob
for header in **/*.hpp; do
  layer=${header%%/*}
  [[ -v allowed[$layer] ]] || fail "$header is in no layer: add $layer to $0"
  while read -r included; do
    case $included in
      '<reprocs/'*)
        path=${included#<reprocs/}
        [[ $layer != linalg || ! $path =~ ^core/(model|history|window|step|policies) ]] || echo "$header may know only matrices"
        [[ " $layer ${allowed[$layer]} " == *" ${path%%[/>]*} "* ]] || echo "$header must not include $included"
        ;;
      '<opencv2/'*) [[ $layer == video ]] || echo "$header must not include $included" ;;
      '<Eigen/'* | '<unsupported/Eigen/'*) ;;
      '"'*) echo "$header must include $included as <reprocs/...>" ;;
      */*) echo "$header must not include $included: the library needs only Eigen" ;;
    esac
  done < <(sed -nE 's/^ *# *include *([<"][^>"]*[>"]).*/\1/p' "$header")
done >"$scratch/faults"
[[ ! -s $scratch/faults ]] || fail "$(<"$scratch/faults")"
