#!/bin/bash
# Process 1 of a node's PID and mount namespaces. When it ends, the kernel ends every daemon and Pod.
set -eu
home=$1 run=$2

# containerd, the kubelet, CNI plugins and SeaweedFS have fixed paths in these folders. Empty ones keep them apart
# from the host's own Docker or Kubernetes, and from other nodes.
mount -t tmpfs tmpfs /run
mkdir /run/home
mount --bind "$home" /run/home
for folder in /tmp /var/lib /var/log; do mount -t tmpfs tmpfs "$folder"; done
mkdir -p "$home"
mount --bind /run/home "$home"
umount /run/home

# The kubelet would set these for the whole machine, which would then reboot on a kernel oops. Show it what it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  [ -e "/proc/sys/${setting%=*}" ] || continue
  file=$(mktemp -p /run)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done

mount --make-rshared /
touch "$run/node-ready"
# While it waits, bash also reaps the orphans that fall to process 1.
while :; do
  sleep infinity &
  wait || true
done
