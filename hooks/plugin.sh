#!/bin/sh
# The plugin's way into `efm hook`. $1 is the event; the payload on stdin passes through.
# It runs in every project, so it starts no other program until it has found a store.

# Sets $found to the nearest folder at or above $1 that holds $2.
holder() {
    found=$1
    until [ -e "$found/$2" ]; do
        [ "$found" = "${found%/*}" ] && return 1
        found=${found%/*}
    done
}

# Whether `efm init` has wired the hooks in folder $1. The client would run both those and the plugin's.
wired() {
    [ -f "$1/.claude/settings.local.json" ] &&
        grep -qE '"command" *: *"(efm hook[ "]|[^"]*[Pp]y[^ /]* -EPS .*efm_hook[.]py)' "$1/.claude/settings.local.json"
}

if [ -n "$EFM_ROOT" ]; then
    [ -d "$EFM_ROOT/.memory" ] || exit 0
else
    holder "$PWD" .memory/ || holder "${CLAUDE_PROJECT_DIR:-$PWD}" .memory/ || exit 0
fi

# The client reads local settings where it was started, at the repository's top, and in the main checkout.
start=${CLAUDE_PROJECT_DIR:-$PWD}
wired "$start" && exit 0
if holder "$start" .git; then
    wired "$found" && exit 0
    if [ -f "$found/.git" ] && read -r _ git_dir <"$found/.git"; then
        case $git_dir in
        /* | ?:*) ;;
        *) git_dir=$found/$git_dir ;;
        esac
        case $git_dir in
        */.git/worktrees/*) wired "${git_dir%/.git/worktrees/*}" && exit 0 ;;
        esac
    fi
fi

# It reads the shared settings only where it was started. Their hooks also say when efm is missing.
grep -qs '"command" *: *"exec 2>/dev/null; .* || efm hook ||' "$start/.claude/settings.json" && exit 0

told=${CLAUDE_PLUGIN_DATA:-${EFM_HOME:-$HOME/.efm}}/told-to-install
if command -v efm >/dev/null 2>&1; then
    efm hook 2>/dev/null
elif [ "$1" = SessionStart ] && [ ! -e "$told" ]; then
    mkdir -p "${told%/*}" 2>/dev/null && touch "$told" 2>/dev/null
    root=$(printf %s "$CLAUDE_PLUGIN_ROOT" | sed 's/[\\"]/\\&/g')
    printf '{"systemMessage": "%s %s"}\n' \
        "This project has an EFM memory, but the efm command is not on PATH. Install the efm-memory package:" \
        "uv tool install \\\"$root\\\" (or pipx install)."
fi
exit 0
