#!/usr/bin/env bash
# wheel.sh PYTHON COMMAND: installs the Python package outside the checkout by each route, and tests it.
# PYTHON has python/requirements.txt. The git URL gives what is committed.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
python=$(realpath --no-symlinks "$1")
REPROCS_COMMAND=$(realpath "$2")
export REPROCS_COMMAND PYTHONDONTWRITEBYTECODE=1
cd "$scratch"
# shellcheck disable=SC2016 # The backquotes are Markdown's.
sed -n '/^```python$/,/^```$/{/^```/!p}' "$root/README.md" >readme.py

# install_and_run ENVIRONMENT PIP_ARGUMENT...
install_and_run() {
  "$python" -m venv "$1"
  "$1/bin/pip" install --quiet "${@:2}"
  "$1/bin/python" readme.py
}

# The wheel is made from the sdist, as pip does when it installs one.
"$python" -m build --outdir dist "$root" >build.log || fail "$(<build.log)"
install_and_run from_wheel dist/*.whl
from_wheel/bin/pip install --quiet --requirement "$root/python/requirements.txt"
for units in best baseline; do
  REPROCS_VECTOR_UNITS=$units from_wheel/bin/python -m pytest "$root/python/tests"
done

# Unoptimised and without OpenCV, which is quick, and is the case of a machine with only a compiler.
install_and_run from_git "git+file://$root" --config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-DNDEBUG \
  --config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_OpenCV=ON
! from_git/bin/python -c 'import reprocs; reprocs.BackgroundSubtractor()' 2>error || fail "it has video after all"
grep -F libopencv-dev error
