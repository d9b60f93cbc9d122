# The steps of grading. They run in a fresh copy of the repository, and $tests is the task's tests folder.
changes=/logs/artifacts/changes
output=/logs/verifier
export TEST_REPORTS="$state/reports"

# A list as an editor may have saved it.
lines_of() { LC_ALL=C sed -e "1s/^$(printf '\357\273\277')//" -e 's/[[:space:]]*$//' -e '/^$/d' "$tests/$1" | awk 1; }

# Makes each parent of a path a real folder, so that nothing is written or removed through a link.
clear_way() {
  rest=$1 parent=.
  while [ "${rest#*/}" != "$rest" ]; do
    parent=$parent/${rest%%/*} rest=${rest#*/}
    if [ -L "$parent" ] || [ ! -d "$parent" ]; then rm -f "$parent" && mkdir "$parent"; fi
  done
}

# apply FOLDER [PATHS]: makes the listed files what they are in FOLDER/files.
apply() {
  while IFS= read -r path; do
    clear_way "$path"
    if [ -L "./$path" ] || [ ! -d "./$path" ]; then rm -f "./$path"; fi
    folder=./$path
    while folder=${folder%/*} && [ "$folder" != . ] && rmdir "$folder" 2>/dev/null; do :; done
  done <"${2:-$1/paths}"
  while IFS= read -r path; do
    [ -f "$1/files/$path" ] || [ -L "$1/files/$path" ] || continue
    clear_way "$path"
    [ -d "./$path" ] || cp -P "$1/files/$path" "./$path"
  done <"${2:-$1/paths}"
}

# Sorts the agent's changes into those that come along and those that are left behind, and notes how to undo them.
sort_changes() {
  if [ ! -f "$changes/complete" ]; then
    echo "The agent's changes were not collected, so there is nothing to grade."
    exit 1
  fi
  mkdir -p "$state/undo"
  LC_ALL=C grep -Ev '(^|/)\.?\.?(/|$)' "$changes/paths" >"$state/changed" || [ $? = 1 ]
  for list in left-behind let-through; do lines_of "$list.txt" >"$state/$list"; done
  LC_ALL=C grep -Evx -f "$state/left-behind" "$state/changed" >"$state/sources" || [ $? = 1 ]
  among "$state/let-through" "$state/changed" | LC_ALL=C sort -u - "$state/sources" >"$state/undo/paths"
  keep "$state/undo"
  lacking "$state/undo/paths" "$state/changed" >"$output/left-behind.txt"
  sed 's/^/Left behind, as a test or a setting of the test runner: /' "$output/left-behind.txt"
}

# The lines of the second file that the first has, or lacks.
among() { awk 'FILENAME == ARGV[1] { seen[$0]; next } $0 in seen' "$1" "$2"; }
lacking() { awk 'FILENAME == ARGV[1] { seen[$0]; next } !($0 in seen)' "$1" "$2"; }

# run_tests NAME [WRAPPER...]: sets $code, and writes "STATUS<tab>TEST" lines to $state/NAME.
run_tests() {
  name=$1 && shift
  apply "$tests/test-changes"
  rm -rf "$TEST_REPORTS" && mkdir "$TEST_REPORTS"
  # Some programs compare whole seconds, and a file that the agent brought must not count as a report.
  if grep -qx junit "$tests/readers.txt"; then touch "$state/began" && sleep 1; fi
  code=0
  PYTHONDONTWRITEBYTECODE=1 "$@" sh -e "$tests/command.sh" </dev/null >"$output/$name.log" 2>&1 9<&- || code=$?
  read_reports "$output/$name.log" | awk -F '\t' '{ sub(/ +$/, "") } ++count[$2] > 1 { $0 = $0 " #" count[$2] } 1' >"$state/$name"
}

read_reports() {
  for reader in $(cat "$tests/readers.txt"); do
    if [ "$reader" = junit ]; then
      find . -name node_modules -prune -o -type f -name '*.xml' -newer "$state/began" -print | LC_ALL=C sort |
        while IFS= read -r file; do
          # Removed, or a build tool may not run the tests again.
          if grep -q '<testcase' "$file"; then awk -f "$tests/readers/junit.awk" <"$file" && rm "$file"; fi
        done
    else
      sed "s/$(printf '\033')\[[0-9;]*m//g" "$1" | awk -f "$tests/readers/$reader.awk"
    fi
  done
  for file in "$TEST_REPORTS"/*; do
    case $file in
      *.xml) awk -f "$tests/readers/junit.awk" <"$file" ;;
      *.json) awk -v root="$PWD/" -f "$tests/readers/jest.awk" <"$file" ;;
    esac
  done
}

# with STATUSES NAME: the tests that ended so in that run.
with() { awk -F '\t' -v wanted="^($1)\$" '$1 ~ wanted { print $2 }' "$state/$2"; }

reward() {
  rm -rf "$output/reward.json" "$output/reward.txt"
  echo "$2"
  echo "$1" >"$output/reward.txt"
  exit 0
}
