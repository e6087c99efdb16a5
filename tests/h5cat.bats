#!/usr/bin/env bats
# h5cat gives the bytes of a mount, without one.

load helpers

h5cat() {
    timeout 60 "${H5MOUNT%/*}/h5cat" "$@"
}

@test "every view and step has the bytes of the mount" {
    enter conventions/month2.nc interpret
    for name in tas.{csv,tsv,txt,raw,npy,parquet,meta.json} tas@{0.png,stats.csv,T@wide.csv} \
        tas@lat=45,lon=0.svg .table.csv .contents.csv .attributes.csv; do
        h5cat -i "$SOURCE/$name" | cmp - "$name"
    done
    assert_same_output h5cat -i "$SOURCE/tas@0" "$SOURCE" -- cat tas@0.csv .contents.csv
}

@test "it follows links, and a directory gives its contents" {
    cd "$(fixture summaries)/archive"
    assert_equal "$(h5cat a.h5/g/up/g/temperature@0,0)" 0
    assert_contains "$(h5cat .)" b/c.h5/g/temperature.csv,dataset
    assert_contains "$(h5cat .attributes.csv)" b/c.h5,author
    assert_equal "$(h5cat -l a.h5/g | xargs)" "a.h5/g/temperature.csv a.h5/g/up"
    assert_equal "$(h5cat -l b)" b/c.h5/
    list_to_full_disk() { h5cat -l a.h5 >/dev/full; }
    assert_fails_with "No space" list_to_full_disk
}

@test "it names each cause, with the exit codes of h5mount for a source" {
    cd "$(fixture summaries)/archive"
    run -1 h5cat a.h5/g/temperature@9
    assert_contains "$output" "outside an axis"
    run -1 h5cat a.h5/far
    assert_contains "$output" allow_path
    run -3 h5cat b/none.h5/x
    run -4 h5cat notes.txt
    run -5 h5cat cut.h5
    run -1 h5cat "$(fixture costly_reads)/costly_reads.h5/torn"
    assert_equal "${lines[59999]}" 59999
    assert_contains "${lines[60000]}" damaged
}

@test "it ends quietly on a closed pipe, and needs no /dev/fuse" {
    file=$(fixture summaries)/summaries.h5
    assert_equal "$({ h5cat "$file/<trace>" | head -n 1; } 2>&1)" 0
    assert_equal "$(unshare -rm sh -c 'mount -t tmpfs none /dev && touch /dev/null && exec "$@"' - \
        "${H5MOUNT%/*}/h5cat" "$file/filled@0")" 1
}

@test "each path keeps its own reach, whatever another has brought into the cache" {
    cd "$BATS_TEST_TMPDIR"
    mkdir -p top/inner
    "$PYTHON" - <<'END'
import h5py
with h5py.File("top/outer.h5", "w") as file:
    file["x"] = [7]
with h5py.File("top/inner/a.h5", "w") as file:
    layout = h5py.VirtualLayout((1,), "i8")
    layout[:] = h5py.VirtualSource("../outer.h5", "x", (1,))
    file.create_virtual_dataset("v", layout)
    file["link"] = h5py.ExternalLink("../outer.h5", "x")
END
    # The same file, reached through a symlink, may also name the neighbours of that.
    ln -s inner/a.h5 top/wide.h5
    for name in v link; do
        h5cat top/{wide,inner/a,wide,inner/a}.h5/"$name" >out 2>errors && return 1
        assert_equal "$(xargs <out)" "7 7"
        assert_equal "$(grep -c "^h5cat: top/inner/a.h5/$name: .*allow_path" errors)" 2
    done
}

@test "many paths come in their order, and one that fails does not stop the rest" {
    cd "$BATS_TEST_TMPDIR"
    "$PYTHON" -c 'import h5py
for number in range(100):
    with h5py.File(f"{number}.h5", "w") as file:
        file["x"] = [number]'
    status=0
    h5cat {0..49}.h5/x absent.h5/x {50..99}.h5/x >out 2>errors || status=$?
    assert_equal "$status $(wc -l <errors)" "3 1"
    seq 0 99 | cmp - out
}
