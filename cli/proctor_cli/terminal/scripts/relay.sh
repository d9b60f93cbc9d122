# Runs as root, and joins the connection to the agent's pipes. Ends with 0 only if the person asked for the verifier.
mkfifo -m 666 "$here/shown" "$here/new" && mv "$here/new" "$here/typed"
exec 3<&0
cat <&3 >"$here/typed" 2>/dev/null &
cat "$here/shown"
kill $! 2>/dev/null
rm -f "$here/typed" "$here/shown"
[ -e /logs/agent/shell-verify ] && rm /logs/agent/shell-verify
