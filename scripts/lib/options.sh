# shellcheck shell=bash
# The command line of the benchmarks on the JVM. Sourced after toolchain.sh.

# Sets the caller's `options`, which has the defaults, from the names and values after the usage.
read_options() {
  local usage=$1
  shift
  while (($# > 0)); do
    [[ $# -ge 2 && -n $1 && -n ${options[$1]:-} ]] || die "$usage"
    options[$1]=$2
    shift 2
  done
  [[ ${options[--scale]} =~ ^[0-9]*\.?[0-9]+$ && ${options[--scale]} == *[1-9]* ]] ||
    die "--scale must be a positive number, such as 0.1"
}
