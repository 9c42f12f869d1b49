# shellcheck shell=bash
# What ./run, tests/run and tests/lint share. Source it with `root` set to the checkout.
set -euo pipefail
: "${root:?}"

say() {
  printf 'kernelite: %s\n' "$*" >&2
}

# As the program does when the environment fails.
die() {
  say "$@"
  exit 3
}

source "$root/scripts/packages.sh"
source "$root/scripts/toolkit.sh"

# Runs a command while no other set-up runs in this checkout. Its output is chatter, and the
# caller's input is not for it.
exclusively() {
  mkdir -p "$root/build" || die "cannot build in $root"
  {
    flock --nonblock 9 || {
      say "waiting for another build in $root/build"
      flock 9
    }
    "$@" 9>&-
  } 9>>"$root/build/lock" </dev/null >&2
}

# configure FOLDER CMAKE_OPTIONS…: does nothing unless these, the toolkit or the place of the
# checkout have changed.
configure() {
  local folder=$1 wanted
  shift
  choose_toolkit
  wanted="$root $CUDA_HOME $*"
  [[ -f $folder/build.ninja && -f $folder/configured && $(<"$folder/configured") == "$wanted" ]] &&
    return
  say "preparing the build in $folder"
  rm -f "$folder/configured" "$folder/CMakeCache.txt"
  cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "-DKERNELITE_CUDA=$CUDA_HOME" "$@" \
    >/dev/null || die "cannot configure the build"
  printf '%s\n' "$wanted" >"$folder/configured"
}

# build FOLDER [TARGETS…]: silent if there is nothing to do. Ninja's own progress line is only for
# the first build, since it would be printed even then.
build() {
  if [[ -t 1 && ! -f $1/.ninja_deps ]]; then
    ninja -C "$@"
  else
    ninja -C "$@" | sed -u '/^ninja: \(Entering\|no work\)/d; /Re-checking globbed/d'
  fi || die "the build failed"
}

configure_tests() {
  install_packages build test
  unpack_package nats-server nats-server
  # Of the linkers that come with binutils, gold links the many test programs the fastest.
  configure "$root/build/test" -DKERNELITE_TESTS=ON -DKERNELITE_WERROR=ON -DKERNELITE_SANITIZE=ON \
    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=gold
}
