#!/bin/sh
# usage: sh scripts/setup.sh [dev]
# Gets the system packages and installs merger into .venv; `dev` adds the test and lint tools.
set -eu
cd "$(dirname "$0")/.."

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
    for name in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        if new_enough "$name"; then
            python=$name
            return
        fi
    done
    found=$("${PYTHON:-python3}" --version 2>&1) || found="not installed"
    fail "merger needs Python 3.11 or newer, and ${PYTHON:-python3} is $found." \
        "Install a newer one, then name it: make PYTHON=/path/to/python3.11 demo"
}

missing=
have gcc || missing="$missing gcc"
echo '#include <stdio.h>' | gcc -E - >/dev/null 2>&1 || missing="$missing libc6-dev"
have gdb || missing="$missing gdb"
if [ -n "${1:-}" ]; then
    # A check works without valgrind, but the tests expect it to confirm uninitialised reads.
    for pair in valgrind:valgrind dot:graphviz lcov:lcov chromium:chromium \
        chromedriver:chromium-driver; do
        have "${pair%:*}" || missing="$missing ${pair#*:}"
    done
    ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
fi
if have "${PYTHON:-python3}" || [ -n "${PYTHON:-}" ]; then
    find_python
    if [ ! -x .venv/bin/pip ] && ! "$python" -c 'import ensurepip' 2>/dev/null; then
        case $python in
        *python3.[0-9]*) missing="$missing ${python##*/}-venv" ;;
        *) missing="$missing python3-venv" ;;
        esac
    fi
else
    missing="$missing python3 python3-venv"
fi

if [ -n "$missing" ]; then
    have apt-get || fail "Install your system's equivalent of these Debian packages:$missing"
    [ "$(id -u)" -eq 0 ] || fail "Some system packages are missing. Run this, then try again:" \
        "    sudo apt-get update && sudo apt-get install -y$missing"
    apt-get update -q
    # $missing is a list of words, so it has no quotes.
    DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends $missing
fi

# The stamp is a copy of pyproject.toml as it was at the last successful install.
stamp=.venv/installed${1:+-$1}.toml
if ! cmp -s pyproject.toml "$stamp"; then
    find_python
    [ -x .venv/bin/pip ] || "$python" -m venv .venv
    echo "Installing merger into .venv ..."
    # The tests import a small part of the development packages, so those are compiled on use.
    .venv/bin/python -m pip install --quiet ${1:+--no-compile} --editable ".${1:+[$1]}"
    cp pyproject.toml "$stamp"
    cp pyproject.toml .venv/installed.toml
fi
