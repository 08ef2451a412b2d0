# Installs what the scripts need. Source it from the root of the repository.

export PATH="$PWD/target/tools/bin:$PATH"

# require PROGRAM DEBIAN_PACKAGE: installs the package if the program is missing.
require() {
    command -v "$1" >/dev/null && return
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2" && return
    fi
    echo "$1 is missing: install it (on Debian, the package $2) and run this again" >&2
    return 1
}

# install_cargo_tool CRATE VERSION: builds it into target/tools, unless that version is on the path.
install_cargo_tool() {
    "$1" --version 2>/dev/null | grep -qF " $2" && return
    CARGO_PROFILE_DEV_DEBUG=false cargo install "$1" --version "$2" --locked --debug --root target/tools
}

# conda_rust VERSION: prints the folder of conda-forge's build of that toolchain, installing it first.
conda_rust() {
    local prefix="$PWD/target/tools/rust-$1"
    if [ ! -x "$prefix/bin/cargo" ]; then
        command -v micromamba >/dev/null || return
        micromamba create -q -y -p "$prefix" -c conda-forge "rust=$1" >&2 || return
    fi
    echo "$prefix/bin"
}

require_lints() {
    cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1 && return
    rustup component add clippy rustfmt && return
    local folder
    folder=$(conda_rust 1.95) && export PATH="$folder:$PATH" && return
    echo "clippy and rustfmt are missing: install them and run this again" >&2
    return 1
}
