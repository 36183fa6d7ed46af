# shellcheck shell=bash
# shellcheck disable=SC2154 # `tools` and `work` come from the scripts that source this
# A minimal Debian under its own systemd, with loopback for its only network. What it writes goes
# to an overlay in the work folder. Sourced as root, in a mount namespace of one's own.

base=$tools/debian-bookworm
group=/sys/fs/cgroup/voxcheck-air-gap-$$

make_base() {
  [[ ! -d $base ]] || return 0
  rm -rf "$base.part"
  mkdir -p "$tools"
  mmdebstrap --quiet --variant=apt --include=systemd,dbus,curl bookworm "$base.part"
  mv "$base.part" "$base"
}

# Its /media is the work folder's `media`, read-only.
boot() {
  mkdir "$work"/{upper,overlay,root}
  mount -t overlay overlay -o "lowerdir=$base,upperdir=$work/upper,workdir=$work/overlay" "$work/root"
  echo "127.0.0.1 localhost" >"$work/root/etc/hosts"
  mount -t tmpfs none /run
  mount -t cgroup2 none /sys/fs/cgroup
  mkdir "$group"
  (
    echo "$BASHPID" >"$group/cgroup.procs"
    exec systemd-nspawn --quiet --boot --private-network --register=no --keep-unit \
      --link-journal=no --console=passive --machine=air-gap \
      --directory="$work/root" --bind-ro="$work/media:/media"
  ) >"$work/boot.log" 2>&1 &
  supervisor=$!
  eventually has_booted
  inside systemctl --version | sed -n 1p
}

has_booted() {
  init=$(pgrep --parent "$supervisor" --exact systemd) &&
    inside systemctl is-active --quiet multi-user.target 2>/dev/null
}

halt() {
  if [[ ${init:-} ]]; then
    kill -KILL "$init"
  fi
  wait
  umount "$work/root"
  eventually find "$group" -depth -type d -delete
}

inside() {
  nsenter --target "$init" --mount --uts --ipc --net --pid --root --wd \
    env --ignore-environment PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"
}

# A server of this machine's own, on that machine's loopback, until `stop_servers`.
servers=()
serve() {
  nsenter --target "$init" --net "$@" >>"$work/servers.log" 2>&1 &
  servers+=($!)
}

stop_servers() {
  ((${#servers[@]} == 0)) || kill "${servers[@]}"
}

eventually() {
  local deadline=$((SECONDS + 180))
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "This never held: $*" >&2
      return 1
    fi
    sleep 0.2
  done
}
