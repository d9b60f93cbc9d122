set -e
state=/var/tmp/task
mkdir -p "$state"
# Under Proctor, an image may lack these.
for tool in awk find grep gzip md5sum sed sort tar uniq xargs; do
  command -v "$tool" >/dev/null && continue
  mkdir -p "$state/bin" && /proctor/tools/busybox ln -sf /proctor/tools/busybox "$state/bin/$tool"
  PATH=$PATH:$state/bin
done
