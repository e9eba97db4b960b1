#!/usr/bin/env bash
# Installs releases of ansible-core into build-ansible/, and prints their programs between colons,
# for $CLUSHIBLE_TEST_ANSIBLES. It needs micromamba.
#
#   tests/ansibles.sh [--mitogen] RELEASE...
#
#   RELEASE     such as 2.20, from conda-forge; or `unstable`, for the one in Debian unstable
#   --mitogen   also gives each the Mitogen of Debian unstable
set -euo pipefail
top=$(dirname "$(realpath "$0")")/../build-ansible
mkdir -p "$top"
top=$(realpath "$top")

from_conda() { # NAME PACKAGE...
  [[ -x $top/$1/bin/python3 ]] ||
    micromamba create -q -y -p "$top/$1" --override-channels -c conda-forge "${@:2}" >&2
}

# Unpacks a package into an environment, with lists of its own so that the system's stay as they are.
from_unstable() { # NAME PACKAGE
  local apt=$top/apt mirror options
  options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o Dir::Etc::sourceparts=/dev/null
    -o "Dir::State::lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o APT::Sandbox::User="$(id -un)")
  if [[ ! -d $apt/lists ]]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p "$apt/lists/partial" "$apt/cache"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" \
      >"$apt/sources.list"
    apt-get "${options[@]}" update >&2
  fi
  if [[ ! -d $apt/$2 ]]; then
    (cd "$apt" && apt-get "${options[@]}" download "$2" >&2 && dpkg-deb -x "$2"_*.deb "$2")
  fi
  cp -an "$apt/$2"/usr/lib/python3/dist-packages/. \
    "$("$top/$1/bin/python3" -c 'import site; print(site.getsitepackages()[0])')"
}

mitogen=
[[ ${1:-} == --mitogen ]] && mitogen=1 && shift
programs=()
for release in "$@"; do
  case $release in
    unstable)
      from_conda unstable python cryptography jinja2 packaging pyyaml resolvelib
      from_unstable unstable ansible-core
      for program in ansible ansible-playbook; do # the first gives ssh its password
        sed "1s|.*|#!$top/unstable/bin/python3|" "$top/apt/ansible-core/usr/bin/$program" |
          install /dev/stdin "$top/unstable/bin/$program"
      done
      ;;
    # These do not run on the newest Python, and their packages do not say so.
    2.15 | 2.16 | 2.17) from_conda "$release" "ansible-core=$release" python=3.11 ;;
    *) from_conda "$release" "ansible-core=$release" ;;
  esac
  if [[ $mitogen ]]; then
    from_unstable "$release" python3-mitogen
    from_unstable "$release" ansible-mitogen
  fi
  programs+=("$top/$release/bin/ansible-playbook")
done
(IFS=: && echo "${programs[*]}")
