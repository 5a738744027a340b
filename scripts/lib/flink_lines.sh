# shellcheck shell=bash
# Tries the two jars on each line of Flink. Sourced after flink.sh, once both jars are built.

WEIR_FLINKS_BETWEEN=(2.0.2 2.1.3 2.2.1)

# Prints the class path of the release, or of the line that Maven has built for.
class_path_of() {
  local list=$WEIR_FLINK_TARGET/$1/classpath.txt
  if [[ ! -e $list ]]; then
    mvn --batch-mode --quiet --file "$WEIR_ROOT/flink/runtime.xml" "-Dflink.version=$1" \
      dependency:build-classpath "-Dmdep.outputFile=$list" >&2
  fi
  cat "$list"
}

# Runs a leg of weir.flink.jobs.Relay. Arguments: Flink's release, the line whose jar it gets, and
# those of the leg.
run_leg() {
  local programs=$WEIR_NEWEST_FLINK flink
  [[ $1 != 1.20 ]] || programs=1.20
  flink=$(class_path_of "$1") || return 1
  timeout 300 java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -cp "$(line=$2 jar_of_line):$WEIR_FLINK_TARGET/$programs/test-classes:$flink" \
    weir.flink.jobs.Relay "${@:3}"
}

# A class that is in the jar once must not depend on the line that it was compiled for.
check_common_classes() {
  diff --brief --recursive --exclude 'KeyedBackendBase*' --exclude 'Controller*' --exclude for20 \
    "$WEIR_FLINK_TARGET"/{2.0,"$WEIR_NEWEST_FLINK"}/classes >&2 ||
    die "these classes differ between Flink 2.0 and $WEIR_NEWEST_FLINK"
}

# Arguments: a folder, Flink's line, the line of the jar, and the jar that the error must name.
check_wrong_jar() {
  local printed
  ! printed=$(run_leg "$2" "$3" "$1" weir v1 2 100 2>&1) || die "the wrong jar ran on Flink $2"
  [[ $printed == *"needs $4 in place"* ]] || die "the wrong jar on Flink $2 said: $printed"
}

# One job starts on 1.20. It goes straight to the newest line, and also by way of each line between.
check_lines() {
  local work expected first checkpoint release digest end=10000 all=60000 newest=$WEIR_NEWEST_FLINK
  check_common_classes
  work=$(mktemp -d -t weir-flink-XXXXXX)
  expected=$(run_leg "$newest" "$newest" "$work" heap v1 2 "$all")
  first=$(run_leg 1.20 1.20 "$work" weir v1 2 "$end")
  checkpoint=$first
  for release in "${WEIR_FLINKS_BETWEEN[@]}"; do
    end=$((end + 11000))
    checkpoint=$(run_leg "$release" "$newest" "$work" weir v2 $((2 + end / 1000 % 2)) "$end" "$checkpoint")
  done
  for checkpoint in "$first" "$checkpoint"; do
    digest=$(run_leg "$newest" "$newest" "$work" weir v1 3 "$all" "$checkpoint")
    [[ $digest == "$expected" ]] || die "from $checkpoint the job gave $digest, and not $expected"
  done
  check_wrong_jar "$work" 1.20 "$newest" weir-flink-1.20.jar
  check_wrong_jar "$work" "$newest" 1.20 weir-flink.jar
  rm -rf "$work"
  say "a job went from Flink 1.20 through ${WEIR_FLINKS_BETWEEN[*]} to $newest, with exact output"
}
