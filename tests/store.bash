# shellcheck shell=bash
# Storage that is slow, can stall, and counts; see fixtures/store.c. Load it after helpers.

# Mirrors DIRECTORY on $STORE.
mount_store() { # DIRECTORY [MILLISECONDS_AN_OPEN [BYTES_A_SECOND [MILLISECONDS_A_READ]]]
    STORE=$BATS_TEST_TMPDIR/store
    STORE_CONTROL=$BATS_TEST_TMPDIR/control
    mkdir -p "$STORE" "$STORE_CONTROL"/{stall,fail-read,fail-stat}
    timeout --foreground -s KILL "$MOUNT_TIMEOUT" \
        "$(fixture store)/store" "$1" "$STORE_CONTROL" "$STORE" "${2:-0}" "${3:-0}" "${4:-0}" 3>&- &
    wait_until is_mounted "$STORE"
}

stall() { # NAME [FROM_OFFSET]
    echo "${2:-0}" >"$STORE_CONTROL/order"
    mv "$STORE_CONTROL/order" "$STORE_CONTROL/stall/$1"
}

end_stalls() {
    [[ -z ${STORE_CONTROL-} ]] || rm -f "$STORE_CONTROL"/stall/*
}

store_count() { # open|read|stall NAME: how often that has happened
    awk -v event="$1" -v name="$2" '$1 == event && $2 == name { n++ } END { print n + 0 }' \
        "$STORE_CONTROL/events"
}

store_bytes() { # NAME: how many have been read
    awk -v name="$1" '$2 == name { n += $3 } END { print n + 0 }' "$STORE_CONTROL/events"
}

has_stalled() { # NAME
    (($(store_count stall "$1") > 0))
}

teardown() {
    end_stalls
    unmount_all
}
