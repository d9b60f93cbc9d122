#!/bin/bash
cat >>/repo/text.sh <<'END'

plural() {
  if [ "$1" = 1 ]; then echo "1 $2"; else echo "$1 $2s"; fi
}
END
