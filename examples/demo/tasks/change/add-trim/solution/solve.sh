#!/bin/bash
cat >>/repo/text.sh <<'END'

trim() {
  sed 's/^ *//; s/ *$//' <<<"$1"
}
END
