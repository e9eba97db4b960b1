#!/usr/bin/env bash
# Installs those Debian 12 packages of the named sets that are missing, with sudo unless root.
#
#   tests/packages.sh build|demo|test|bench|lint|package|fresh|ara|slurm|nfs|fuzz...
set -euo pipefail

build=(g++ make cmake ninja-build pkg-config ccache libboost1.81-dev libfmt-dev libssh2-1-dev
  libssl-dev zlib1g-dev libtomlplusplus-dev libyaml-cpp-dev nlohmann-json3-dev libabsl-dev libdtl-dev)
demo=("${build[@]}" ansible-core openssh-client openssh-server python3-psutil)
test=("${demo[@]}" doctest-dev python3-pytest python3-pytest-xdist python3-jsonschema git procps
  clustershell genders mandoc zsh ansible-mitogen ansible ansible-lint tzdata python3-ansible-runner rsync)
test+=(chromium chromium-driver python3-selenium python3-junitparser tmux sudo opendoas sshpass)
test+=(systemd libpam-systemd dbus dnf rpm createrepo-c python3-apt acl sshfs)
bench=("${test[@]}" cron)
lint=(clang-format clang-tidy-16 black flake8 mypy shellcheck)
package=("${build[@]}" dpkg-dev file rpm)
fresh=(debootstrap git)
ara=(python3-ara ara-client ara-server)
slurm=("${demo[@]}" python3-pytest slurmctld slurmd slurm-client iproute2)
nfs=("${demo[@]}" python3-pytest user-mode-linux nfs-kernel-server kmod iproute2)
fuzz=("${build[@]}" doctest-dev clang-16 libclang-rt-16-dev llvm-16)

wanted=()
for set in "$@"; do
  case $set in
    build) wanted+=("${build[@]}") ;;
    demo) wanted+=("${demo[@]}") ;;
    test) wanted+=("${test[@]}") ;;
    bench) wanted+=("${bench[@]}") ;;
    lint) wanted+=("${lint[@]}") ;;
    package) wanted+=("${package[@]}") ;;
    fresh) wanted+=("${fresh[@]}") ;;
    ara) wanted+=("${ara[@]}") ;;
    slurm) wanted+=("${slurm[@]}") ;;
    nfs) wanted+=("${nfs[@]}") ;;
    fuzz) wanted+=("${fuzz[@]}") ;;
    *) echo "$0: no set of packages is named '$set'" >&2 && exit 1 ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  echo "$0: this is not Debian; going on as if these were installed: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for name in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$name" 2>/dev/null || true)
  grep -qx installed <<<"$status" || missing+=("$name")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "$0: there is no sudo; run this as root first: $0 $*" >&2
    exit 1
  fi
  as_root=(sudo "${as_root[@]}")
fi
"${as_root[@]}" apt-get update -qq || echo "$0: trying with the package lists as they are" >&2
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
