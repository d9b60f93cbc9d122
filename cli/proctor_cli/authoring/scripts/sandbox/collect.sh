changes=/logs/artifacts/changes
rm -rf "$changes" && mkdir -p "$changes"
touch "$state/start"
checksums | LC_ALL=C sort - "$state/start" | LC_ALL=C uniq -u | sed 's/^[^ ]*  //' | LC_ALL=C sort -u >"$changes/paths"
keep "$changes"
: >"$changes/complete"
