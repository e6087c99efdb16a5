# shellcheck shell=bash
# For tests that watch what a mount holds on to. Load it after helpers.

# AddressSanitizer would keep freed memory aside, and now and then give free pages back to the
# kernel, only to touch them again. Both look like growth.
export ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0:thread_local_quarantine_size_kb=0:allocator_release_to_os_interval_ms=-1

require_root() {
    ((EUID == 0)) || skip "needs root"
}

status_kib() { # FIELD PID
    awk -v field="$1:" '$1 == field { print $2 }' "/proc/$2/status" | grep .
}

# A remount makes the kernel drop its names for this one filesystem. Needs root.
forget_inodes() {
    mount --internal-only --no-mtab --options-mode ignore -o remount,ro,nodev,nosuid "$MNT"
    # The kernel sends its FORGETs between other requests.
    for _ in {1..20}; do
        counter hits >/dev/null
    done
}

# Runs COMMAND with each round's number. Once warm, the median round may grow the front by MOST_KIB.
# A leak shows in every round; a thread that libfuse starts late costs once, 1 MiB under ASan.
assert_memory_levels_off() { # MOST_KIB WARM_ROUNDS ROUNDS COMMAND...
    local round before after growths=()
    for ((round = 0; round < $3; round++)); do
        before=$(status_kib RssAnon "$FRONT_PID")
        "${@:4}" "$round"
        forget_inodes
        after=$(status_kib RssAnon "$FRONT_PID")
        ((round < $2)) || growths+=($((after > before ? after - before : 0)))
    done
    mapfile -t growths < <(printf '%s\n' "${growths[@]}" | sort -n)
    assert_at_most "${growths[${#growths[@]} / 2]}" "$1"
}
