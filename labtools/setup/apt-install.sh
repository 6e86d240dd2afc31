#!/bin/sh
# apt-get install PACKAGE..., as root, without the system services that they would start.
# labkit runs each broker itself, as the user and on loopback.
set -eu

root=${DPKG_ROOT:-}
policy=$root/usr/sbin/policy-rc.d

known() {
    [ -e "$root/lib/systemd/system/$1" ] || [ -e "$root/etc/systemd/system/$1" ] ||
        [ -e "$root/etc/init.d/${1%.service}" ]
}

# A service that is already installed is the user's own, and is left as it is.
new=
for unit in haproxy.service rabbitmq-server.service redis-server.service epmd.socket epmd.service; do
    known "$unit" || new="$new $unit"
done

finish() {
    rm -f "$policy"
    if [ -e "$policy.kept" ] || [ -L "$policy.kept" ]; then mv "$policy.kept" "$policy"; fi
    for unit in $new; do
        if [ -e "$root/etc/init.d/${unit%.service}" ]; then update-rc.d "${unit%.service}" disable; fi
        # What `systemctl disable` does, also where systemd is not running.
        rm -f "$root"/etc/systemd/system/*.wants/"$unit"
    done
}

# Packages ask this program before they start a service. One left by a killed run is not kept.
if [ -e "$policy" ] && ! grep -q '^# labkit' "$policy"; then mv "$policy" "$policy.kept"; fi
trap finish EXIT
trap 'exit 130' INT TERM HUP
printf '#!/bin/sh\n# labkit is installing packages\nexit 101\n' >"$policy"
chmod 755 "$policy"

export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
apt-get update -q || echo "Carrying on with the package lists that are here." >&2
apt-get install -q --yes --no-install-recommends -o DPkg::Lock::Timeout=120 "$@"
