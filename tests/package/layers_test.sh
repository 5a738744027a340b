#!/usr/bin/env bash
# Checks that the library's folders include one another only as docs/architecture.md orders them.
set -euo pipefail
cd "$(dirname "$0")/../.."

from_the_top=(src/binding snapshot src/windows src/backend src/timers src/state src/skew src/hot
  src/lsm src/table src/runtime serializers src/base)
failed=0

fail() {
  printf '%s\n' "$*" >&2
  failed=1
}

for folder in src/*; do
  [[ ! -d $folder || " ${from_the_top[*]} " == *" $folder "* ]] || fail "$folder has no place"
done

above=tools
for folder in "${from_the_top[@]}"; do
  grep -qF "\`$folder/\`" docs/architecture.md || fail "docs/architecture.md lacks $folder/"
  if grep -rnE "^#include \"($above)/" "$folder"; then fail "$folder includes what is above it"; fi
  if grep -rn --exclude=table_writer.cc '^#include <rocksdb/' "$folder"; then
    fail "$folder includes RocksDB"
  fi
  above+="|${folder#src/}"
done

if grep -rn '^#include "' include | grep -v '"weir/'; then fail "a public header includes a private one"; fi
exit "$failed"
