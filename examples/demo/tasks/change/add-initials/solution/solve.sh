#!/bin/bash
cat >>/repo/text.sh <<'END'

initials() {
  sed -E 's/(\w)\w* */\U\1/g' <<<"$1"
}
END
