checksums() {
  {
    git ls-files -z --cached --others --exclude-standard -x node_modules -x __pycache__ -x .venv 2>/dev/null ||
      find . \( -name .git -o -name node_modules -o -name __pycache__ -o -name .venv \) -prune -o ! -type d -print0
  } | xargs -0 sh -c '
    for file; do
      shift; file=${file#./}
      if [ -L "$file" ]; then sum=$(readlink "./$file" | md5sum); printf "%s  %s\n" "link${sum%% *}" "$file"
      elif [ -f "$file" ]; then set -- "$@" "./$file"; [ ! -x "$file" ] || printf "executable  %s\n" "$file"
      fi
    done
    [ $# = 0 ] || md5sum "$@"' sh | sed -e '/^\\/s/\\\\/\\/g' -e 's|  \./|  |' | LC_ALL=C sort -u
}
