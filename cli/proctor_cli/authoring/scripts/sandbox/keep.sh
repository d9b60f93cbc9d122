# keep FOLDER: copies the files that FOLDER/paths lists to FOLDER/files. One that is missing there was deleted.
keep() {
  while IFS= read -r path; do
    [ -f "./$path" ] || [ -L "./$path" ] || continue
    copy=$1/files/$path
    mkdir -p "${copy%/*}" && cp -P "./$path" "$copy"
  done <"$1/paths"
}
