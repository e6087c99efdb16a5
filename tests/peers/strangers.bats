#!/usr/bin/env bats
# Programs that are in none of our lists, and trust a size from before they open the file.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load matrix

setup_file() {
    timeout 900 "$PYTHON" "$TESTS/peers/upload_server.py" >"$BATS_FILE_TMPDIR/port" 2>/dev/null 3>&- &
    export SERVER_PID=$!
    wait_until test -s "$BATS_FILE_TMPDIR/port"
    SERVER=http://127.0.0.1:$(<"$BATS_FILE_TMPDIR/port")/
    export SERVER
}

teardown_file() {
    kill "$SERVER_PID"
}

STRANGERS=(
    '$PYTHON -m tarfile -c $T/a.tar d && tar xOf $T/a.tar'
    '$PYTHON -c "import filecmp; print(filecmp.cmp(\"d/x.csv\", \"$PLAIN/y.csv\", shallow=False))"'
    '$PYTHON -c "import os; at = os.path.getsize(\"d/x.csv\") - 99; f = open(\"d/x.csv\"); f.seek(at); print(f.read())"'
    '$PYTHON -c "import os; print([entry.stat().st_size for entry in os.scandir(\"d\")])"'
    'perl -e "print -s q(d/x.csv)"'
    'node -p "fs.statSync(\"d/x.csv\").size"'
    'node -e "fs.promises.stat(\"d/x.csv\").then(status => console.log(status.size))"'
    'stat -c %s d/x.csv'
    'du -b d/x.csv'
    'find d -size ${SIZE}c'
    'curl -qsSf --noproxy "*" -F file=@d/x.csv $SERVER'
    'genisoimage -quiet -R -o $T/a.iso d && bsdtar xOf $T/a.iso x.csv'
)

@test "they get the right size and bytes on a fresh mount" {
    assert_as_on_a_copy "${STRANGERS[@]}"
}

@test "so they do right after ls -l" {
    assert_so_after_a_listing "${STRANGERS[@]}"
}

@test "so they do beside a loop of ls -l" {
    assert_so_beside_listings "${STRANGERS[@]}"
}

REDIRECTED=(
    '$PYTHON -c "import os; print(os.fstat(0).st_size)" <d/x.csv'
    '$PYTHON -c "import os; print(os.lseek(0, -99, os.SEEK_END), os.read(0, 999))" <d/x.csv'
    '$PYTHON -c "import mmap, os; os.write(1, mmap.mmap(0, 0, prot=mmap.PROT_READ))" <d/x.csv'
    'perl -e "print -s STDIN" <d/x.csv'
    'node -p "fs.fstatSync(0).size" <d/x.csv'
    'stat -c %s - <d/x.csv'
    'curl -qsSf --noproxy "*" -F file=@- $SERVER <d/x.csv'
    'busybox cat <d/x.csv'
    'exec 3<d/x.csv; ls -l d >/dev/null; tail -c 99 <&3'
    'exec 3<d/x.csv; ls -l d >/dev/null; du -bL /dev/fd/3'
    'bash -c "test -s d/x.csv && exec 3<d/x.csv && wc -c <&3"'
)

@test "so they do through a shell's redirection" {
    assert_as_on_a_copy "${REDIRECTED[@]}"
}

@test "so they do through a redirection beside a loop of ls -l" {
    assert_so_beside_listings "${REDIRECTED[@]}"
}

@test "a walk that asks for no size measures nothing" {
    enter_unmeasured
    assert_equal "$("$PYTHON" -c 'import glob; print(*glob.glob("*/*.csv"))')" d/x.csv
    assert_equal "$("$PYTHON" -c 'import os; print(*[f for *_, f in os.walk("d")])')" "['x.csv']"
    assert_equal "$(node -p 'fs.readdirSync("d").join()')" x.csv
    assert_unmeasured "the walks"
    assert_equal "$(counter chunks_decoded)" 0
}

@test "a text that cannot be measured still has a stat, and fails when it is read" {
    enter settings/settings.h5
    run -0 stat -c %F torn.csv
    assert_equal "$output" "regular file"
    assert_fails_with "Input/output error" "$PYTHON" -m tarfile -c "$BATS_TEST_TMPDIR/a.tar" torn.csv
    assert_fails_with EIO node -e 'fs.readFileSync("torn.csv")'
}
