#!/usr/bin/env bats
# Small inputs that ask for much memory or time.

load helpers
load resources

# A sanitizer's own memory would count as ours.
assert_within_bound() { # for cache_size=16M
    local pid total=0
    for pid in "$FRONT_PID" $(reader_pids); do
        total=$((total + $(status_kib VmHWM "$pid")))
    done
    grep -q '__[at]san_init' "$H5MOUNT" || assert_at_most "$total" $(((16 + 128) * 1024))
}

@test "a flipped bit in a length does not make a reader take gigabytes" {
    ASAN_OPTIONS=$ASAN_OPTIONS:allocator_may_return_null=1:log_path=/dev/null \
        enter bounds/flipped.h5 cache_size=16M,readers=1
    assert_fails_with "Input/output error" getfattr -n user.note x.csv
    assert_eio words.csv
    assert_lines x.csv 1
    assert_within_bound
}

@test "a view with too many columns leaves no error on the other views" {
    enter bounds/wide.h5
    assert_eio million.parquet "limit of 100000"
    assert_fails_with "No such attribute" getfattr -n user.h5.error million.raw
}

@test "the most columns fit the memory bound, and more are refused" {
    enter bounds/wide.h5 cache_size=16M
    assert_eio million.parquet "limit of 100000"
    assert_eio million@long@wide@stats.csv "limit of 100000"
    assert_equal "$(tail -c 4 most.parquet)" PAR1
    assert_within_bound
    enter bounds/wide.h5 cache_size=16M
    assert_equal "$(grep -c ',3,0,2,2,2,0$' most@:,1:@long@wide@stats.csv)" 99999
    assert_within_bound
}

@test "with a small cache, no reader keeps as much as a chunk of 8 MiB" {
    enter bounds/chunks.h5 cache_size=16M
    local expected=$BATS_TEST_TMPDIR/x.raw readers pid kept
    "$PYTHON" -c 'import numpy, sys; numpy.arange(4 << 20, dtype="<i4").tofile(sys.argv[1])' "$expected"
    printf '%s\n' x{0..5}.raw | xargs -n 1 -P 6 cmp "$expected"
    readers=$(reader_pids)
    assert_at_most "$(wc -l <<<"$readers")" 3
    for pid in $readers; do
        kept=$(($(status_kib RssAnon "$pid") + $(status_kib RssShmem "$pid")))
        grep -q '__[at]san_init' "$H5MOUNT" || assert_at_most "$kept" 8192
    done
}

@test "a few rows of a column do not hold all of its long labels" {
    enter bounds/labels.h5 interpret,cache_size=16M
    assert_cat_gives column.csv <(seq -f %02000.0f 0 9999 89991)
    assert_within_bound
}

@test "groups nest up to the limit" {
    enter bounds/deep.h5
    local path
    path=$(printf 'g/%.0s' {1..1024})
    assert_equal "$(ls "$path")" g
    assert_fails_with "Input/output error" ls "${path}g"
}

@test "a listing studies only the first elements of a MATLAB cell, and all its names open" {
    enter bounds/cells.h5 interpret
    assert_equal "$(echo *)" "late.csv mixed numbers.csv simple.csv"
    assert_at_most "$(counter misses)" 4000
    assert_cat_gives numbers.csv <(seq 0 1999)
    assert_lines numbers/2000.csv 1999
    assert_eio late.csv "open it as a directory"
    assert_lines late/2001.csv 1,0 0,1
    assert_equal "$(tail -n 1 simple.csv)" "$(seq -s , 0 1999)"
    assert_lines mixed/1/f1999.csv 1999
}

@test "one frame of a virtual NeXus signal opens only its own sources" {
    enter bounds/frames.h5 interpret
    assert_lines data/counts@7.csv index0,index1,counts,errors 7,0,70,70 7,1,71,71
    assert_equal "$(od -An -td8 data/counts@7.raw | xargs)" "70 71"
    assert_lines data/counts@stored@7.csv 70 71
    assert_eio data/counts@8.csv frame8
}

@test "the hint at mount time does not list a huge root" {
    cd "$BATS_TEST_TMPDIR"
    mkdir mnt
    local source
    source=$(fixture bounds)/root.h5
    timeout 60 script -qec "$H5MOUNT $source mnt && getfattr --only-values -n user.h5.stats mnt >stats;
        $H5MOUNT -u mnt" /dev/null
    assert_at_most "$(sed -n 's/^bytes_read=//p' stats)" $(($(stat -c %s "$source") / 4))
}
