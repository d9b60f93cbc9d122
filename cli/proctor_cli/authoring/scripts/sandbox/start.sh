checksums >"$state/start"
