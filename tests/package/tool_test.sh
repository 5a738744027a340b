#!/usr/bin/env bash
# Runs the tarball's tool as on another machine, which has its own certificates and no conda.
# Usage: tool_test.sh BUILD_DIRECTORY CONDA_PREFIX
set -euo pipefail
build=$1 conda=$2
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"
mkdir prefix certificates

fail() {
  echo "$*" >&2
  exit 1
}

# Runs the tool with the build and conda's environment hidden, and with ./certificates as the
# system's. Variables may come first.
elsewhere() {
  # shellcheck disable=SC2016
  unshare -rm sh -ec 'mount --bind certificates /etc/ssl/certs
    mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec env -i "$@"' \
    sh "$conda" "$build" AWS_EC2_METADATA_DISABLED=true TMPDIR="$work" "$@"
}

check_contents() {
  local name
  if grep -rlF "$conda" prefix/bin prefix/lib*/weir; then fail "these name the builder's folder"; fi
  if ldd prefix/bin/weir | grep '=>' |
    grep -vE "=> $work/prefix/|lib(c|m|dl|rt|pthread)\.so"; then
    fail "the tool needs these, which another machine lacks"
  fi
  if grep -rl lzo1x prefix/bin prefix/lib*/weir; then fail "these hold LZO, which is GPL"; fi
  grep -q libarchive prefix/share/doc/weir/NOTICE
  for name in cli11 libarchive jansson rocksdb openssl libcurl libiconv libstdc++; do
    [[ -n $(find "prefix/share/doc/weir/licences/$name" -type f) ]] || fail "no licence of $name"
  done
}

check_inputs() {
  local codec
  printf 'city,visits\nK\xf6ln,1\n' >input.csv
  for codec in gzip zstd xz bzip2 lz4; do
    "$conda/bin/bsdtar" -c --format raw "--$codec" -f "input.$codec" input.csv
    elsewhere prefix/bin/weir replay "input.$codec" --format csv --encoding windows-1252 \
      --key city --snapshots "$codec" >/dev/null
    elsewhere prefix/bin/weir dump "$codec" | grep 'Köln'
  done
}

# Starts a server that refuses one request, and sets `port`.
start_server() {
  local word address body='<Error><Code>AccessDenied</Code><Message>reached</Message></Error>'
  rm -f reply log
  mkfifo reply log
  exec 3<>reply
  printf 'HTTP/1.1 403 Forbidden\r\nContent-Length: %d\r\n\r\n%s' "${#body}" "$body" >&3
  "$conda/bin/openssl" s_server -accept 127.0.0.1:0 -cert server.pem -key server.key <&3 &>log &
  server=$!
  exec 4<log
  while read -r word address <&4 && [[ $word != ACCEPT ]]; do :; done
  port=${address##*:}
}

# The tool's error says how far it came. Variables may follow the words to expect.
expect_error() {
  local said
  start_server
  said=$(elsewhere "${@:2}" AWS_ACCESS_KEY_ID=AKID AWS_SECRET_ACCESS_KEY=secret \
    AWS_ENDPOINT_URL="https://localhost:$port" prefix/bin/weir inspect s3://bucket/job 2>&1) || true
  [[ $said == *"$1"* ]] || fail "expected '$1', but the tool said: $said"
  echo "$said"
  kill "$server"
  server=
}

make_certificate() {
  "$conda/bin/openssl" req -x509 -newkey ed25519 -noenc -subj "/CN=$1" \
    -addext subjectAltName=DNS:localhost -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

check_certificates() {
  make_certificate server
  make_certificate stranger
  expect_error "set AWS_CA_BUNDLE"
  cp stranger.pem certificates/ca-certificates.crt
  expect_error "self-signed certificate"
  expect_error reached AWS_CA_BUNDLE=server.pem
  cp server.pem certificates/ca-certificates.crt
  expect_error reached
}

cpack --config "$build/CPackConfig.cmake" -B tarball
tar -xzf tarball/weir-*.tar.gz -C prefix --strip-components=1
check_contents
if ! elsewhere true; then
  echo "skipping the rest: this machine gives a process no mounts of its own" >&2
  exit 77
fi
check_inputs
check_certificates
