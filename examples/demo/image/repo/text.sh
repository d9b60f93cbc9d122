# Helpers for shell scripts. Source this file.
. "$(dirname "${BASH_SOURCE[0]}")/defaults.sh"

slugify() {
  printf '%s' "$1" | tr '[:upper:]' '[:lower:]' | tr -c 'a-z0-9' '-'
}

wrap() {
  fold -s -w "${1:-$((PAGE_WIDTH - 2 * MARGIN))}"
}
