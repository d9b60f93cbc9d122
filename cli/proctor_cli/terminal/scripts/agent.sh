# The agent. It starts the person's shell, which thus has the agent's user, variables and capabilities.
: >/logs/agent/shell-waiting
waited=0
until [ -p "$here/typed" ]; do
  [ $((waited += 1)) -lt 300 ] || exit 0
  $busybox sleep 1
done
$busybox rm /logs/agent/shell-waiting
# Of busybox's programs only this one makes a pseudo-terminal. With -i it listens on no port.
$busybox telnetd -i -K -f /dev/null -l "$here/login" <"$here/typed" >"$here/shown" || true
