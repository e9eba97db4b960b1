# shellcheck shell=sh
# Finds a Python for the launcher: Ansible's own if it can, since the one on PATH may be old or
# missing. The controller sends this to /bin/sh, followed by a call of `launch`.

usable() {
  [ -n "$1" ] && "$1" -ISc 'import sys; sys.exit(sys.version_info < (3, 8))' </dev/null >/dev/null 2>&1
}

# Prints each interpreter that the first two lines of a script name; pip puts long paths on the second.
named_by() {
  { read -r first; read -r second; } <"$1" 2>/dev/null
  set -f
  for word in ${first#??} $second; do
    word=${word#[\"\']}
    case $word in *python*) command -v "${word%[\"\']}" ;; esac
  done
}

# launch PROJECT PLAYBOOK_CMD PROGRAM ARGUMENT...
launch() {
  PATH=${PATH:-/usr/bin:/bin}:/usr/local/bin:/usr/bin:/bin:$HOME/.local/bin
  export PATH
  cd "$1" 2>/dev/null || :
  script=$(command -v "$2")
  shift 2
  python=
  [ -f "$script" ] && python=$(named_by "$script" | { read -r line; printf %s "$line"; })
  for python in "$python" "${script%/*}/python3" python3 /usr/bin/python3; do
    usable "$python" && exec "$python" -ISc "$@"
  done
  if [ -n "$script" ]; then
    # A wrapper: Ansible itself says which Python it runs on.
    about=$(LC_ALL=C.UTF-8 "$script" --version </dev/null 2>/dev/null)
    python=${about##*python version*\(}
    python=${python%%\)*}
    usable "$python" && exec "$python" -ISc "$@"
  fi
  echo "found neither ansible-playbook's Python nor another of 3.8 or later; set --playbook-cmd" >&2
  exit 127
}
