#!/bin/bash
cat >>/repo/text.sh <<'END'

clamp() {
  echo $(($1 < $2 ? $2 : $1 > $3 ? $3 : $1))
}
END
