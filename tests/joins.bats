#!/usr/bin/env bats
# @all, @each and @file=. peers/joins.bats compares them with xarray, pandas and cdo.
# shellcheck disable=SC2002 # It has to be cat that reads, because cat streams.

load helpers
load resources

JANUARY=('2023-01-01T00:00:00,0,1' '2023-01-01T00:00:00,60,2' '2023-01-02T00:00:00,0,3'
    '2023-01-02T00:00:00,60,4')

enter_copy() { # DIRECTORY [OPTIONS]
    SOURCE=$BATS_TEST_TMPDIR/source
    cp -a "$(fixture joins)/$1" "$SOURCE"
    mount_h5 "$SOURCE" "${2-}"
    cd "$MNT" || return
}

second_user() { # COMMAND...
    timeout 60 setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

@test "members with a time axis are joined in its order, each by its own epoch, scale and fill" {
    enter joins/year
    assert_lines @all/t.csv time,lat,t "${JANUARY[@]}" 2023-02-01T00:00:00,{0\,5,60\,6} \
        2023-02-02T00:00:00,{0\,7.5,60\,}
    assert_lines @all/time.csv time 2023-0{1,2}-0{1,2}T00:00:00
    assert_lines @all/height.csv lat,height 0,5 60,7
    assert_lines @all/t@file=jan.csv time,lat,t "${JANUARY[@]}"
}

@test "a scalar time becomes the first axis" {
    enter joins/instants
    assert_lines @all/t@lat=60.csv time,lat,t 2023-01-02T00:00:00,60,2 2023-01-04T00:00:00,60,4
    assert_lines @all/t@mean=time.csv lat,t_mean 0,2 60,3
}

@test "others are joined in natural order, without hidden files and second names" {
    enter joins/runs
    assert_lines @all/x.csv 1,2 3,4 5.5,6
    assert_lines @all/n.csv 2 10 1
    assert_lines @all/events.csv a,b,c 1,2, ,3,4
    assert_lines @all/g/.table.csv p,q 1,4 2,5 3,6
    assert_equal "$(xattr @all/x.csv h5.omitted)" sub/run1.h5
    assert_fails_with "No such attribute" xattr @all/n.csv h5.omitted
    assert_fails_with "No such file" cat @all/absent.csv
    assert_equal "$(echo @* sub/@all/*.csv)" "@* sub/@all/n.csv sub/@all/pair.csv"
}

@test "@each names the member of each row, and stacks members of one shape" {
    enter joins/
    assert_lines runs/@each/n.csv file,value run2.h5,2 run10.h5,10 sub/run1.h5,1
    assert_lines runs/@each/events.csv file,a,b,c run2.h5,1,2, run10.h5,,3,4
    assert_lines runs/@each/g/.table.csv file,p,q run2.h5,1,4 run2.h5,2,5 run10.h5,3,6
    assert_lines runs/@each/pair@sum=1.csv file,value_sum run2.h5,3 sub/run1.h5,7
    assert_equal "$(cut -d, -f1,4 ragged/@each/x.csv | xargs)" "file,value a.h5,1 a.h5,2 b.h5,3 b.h5,4"
    assert_lines overlap/@each/t@lat=0.csv file,time,lat,t a.nc,2023-01-01T00:00:00,0,1 \
        a.nc,2023-01-02T00:00:00,0,3 b.nc,2023-01-02T00:00:00,0,5
    assert_lines year/@each/t@lat=0@mean=time.csv file,lat,t_mean feb.nc,0,6.25 jan.nc,0,2
    "$PYTHON" -c 'import numpy; assert numpy.load("runs/@each/pair.npy").tolist() == [[1, 2], [3, 4]]'
}

@test "a reduction of @each tells the members' axis from that of their differing times" {
    enter manual/monthly
    place=@each/tas@file=2020-01,2020-02@lat=60,lon=0
    assert_lines "$place@max=time.csv" file,lat,lon,tas_max 2020-01.nc,60,0,272 2020-02.nc,60,0,275
    assert_eio "$place@max=file.csv" 2020-01.nc 2020-02.nc time
}

@test "@file= takes starts, patterns, lists and ranges" {
    enter joins/many
    assert_lines @all/x@file=run29.csv 29
    assert_lines '@all/x@file=run?7.h5.csv' {1..9}7
    assert_lines @all/x@file=run300,run7.h5.csv 7 300
    assert_lines @all/x@file=run8..run11.csv 8 9 10 11
    assert_lines @all/x@file=run299..@sum.csv 599
    assert_fails_with "No such file" cat @all/x@file=walk.csv
}

@test "a group joins its datasets, through external links too, and its subgroups" {
    enter joins/detector
    cd master.h5
    assert_lines data/@all.csv 1,1 1,1 2,2 2,2 10,10 10,10
    assert_lines data/@all@sum=0.csv 26,26
    assert_fails_with "No such file" stat data/@all@sum=0
    assert_lines <("${H5MOUNT%/*}/h5cat" "$SOURCE/master.h5/data/@all@sum=0") 26,26
    assert_lines data/@each@max=1,2,3.csv name,value_max data_000001,1 data_000002,2 data_000010,10
    assert_lines scans/@all/y.csv 1 2 3
    assert_lines ../@all/scans/@all/.table.csv y 1 2 3
    assert_lines scans/@each/.table.csv name,y s9,1 s9,2 s10,3
    assert_eio broken/@all.csv data_2 gone.h5 missing=fill
}

@test "every view shows a join as it shows the same values in one file" {
    mkdir "$BATS_TEST_TMPDIR/source"
    cd "$BATS_TEST_TMPDIR/source"
    cp -a "$(fixture joins)/runs" .
    "$PYTHON" -c 'import h5py; h5py.File("whole.h5", "w")["x"] = [[1, 2], [3, 4], [5.5, 6]]'
    mount_h5 .
    for view in .csv .tsv .npy .txt .png .svg .parquet @T.csv @1:,::-1.csv; do
        assert_cat_gives "$MNT/runs/@all/x$view" "$MNT/whole.h5/x$view"
    done
    for view in .raw .meta.json; do
        assert_fails_with "No such file" cat "$MNT/runs/@all/x$view"
    done
}

@test "a name that only a late member has is found, and one that none has is not" {
    enter joins/many
    assert_lines @each/late/y@sum=1.csv file,value_sum run299.h5,299 run300.h5,300
    assert_equal "$(xattr @all/late/y.csv h5.omitted)" "$(printf 'run%d.h5\n' {1..298})"
    assert_fails_with "No such file" cat @all/late/z.csv
}

@test "members that do not fit are refused, with both names and a remedy that works" {
    enter joins/
    assert_eio overlap/@all/t.csv "a.nc and b.nc overlap" @file= @each
    assert_eio grid/@all/t.csv "a.nc and b.nc differ in the values of lat" @file= @each
    assert_eio shape/@all/t.csv "a.nc and b.nc differ in shape: 2 x 2 against 1 x 1" @file= @each
    assert_eio static/@all/height.csv "a.nc and b.nc differ in their values" @file= @each
    for name in {overlap,grid,shape}/@each/t static/@each/height; do
        assert_equal "$(cut -d, -f1 "$name.csv" | uniq | xargs)" "file a.nc b.nc"
    done
    assert_eio units/@all/t.csv "a.nc and b.nc differ in units: K against C" @file=
    assert_eio calendar/@all/t.csv "a.nc and b.nc differ in time: calendar" @file=
    assert_eio type/@all/x.csv "a.h5 and b.h5 differ in type" @file=
    assert_eio type/@all/wide.csv a.h5 9007199254740993 @file=
    for name in units/@all/t calendar/@all/t type/@all/x; do
        cause=$(xattr "$name.csv" h5.error)
        [[ $cause != *@each* ]] || fail "@each is no remedy for $name"
    done
    for name in overlap grid shape units calendar; do
        assert_lines "$name/@all/t@file=a.csv" time,lat,t "${JANUARY[@]}"
    done
}

@test "the cause is told by a name that nobody has read" {
    enter joins/
    assert_contains "$(xattr units/@all/t.csv h5.error)" "differ in units"
}

@test "a damaged file is refused by name, or left out with missing=fill" {
    enter joins/
    for name in bad_{empty,cut,classic,time,lat}; do
        assert_eio "$name/@all/t.csv" "a.nc might be a member" @file= missing=fill
        assert_lines "$name/@all/t@file=b@sum.csv" t_sum 7
    done
    assert_eio bad_chunk/@all/t.csv a.nc
    assert_lines bad_chunk/@all/t@time=2023-01-02@sum.csv t_sum 7
    enter joins/ missing=fill
    for name in bad_{empty,cut,classic,time,lat}; do
        assert_lines "$name/@all/t.csv" time,lat,t 2023-01-02T00:00:00,{0\,3,60\,4}
        assert_equal "$(xattr "$name/@all/t.csv" h5.omitted)" a.nc
    done
    assert_lines detector/master.h5/broken/@all.csv 1
}

@test "a directory that cannot be listed is refused if @file= might match in it" {
    require_root
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    cd "$BATS_TEST_TMPDIR"
    cp -a "$(fixture joins)/runs" "${H5MOUNT%/*}"/{h5cat,h5mount-reader} .
    chmod 700 runs/sub
    for steps in "" @file=run2,sub%2Frun1 '@file=*run?.h5' @file=run2..sub%2Fa @file=sub%2Fa..; do
        assert_fails_with "sub might" second_user ./h5cat "runs/@all/n$steps.csv"
    done
    assert_equal "$(second_user ./h5cat runs/@all/n@file=run)" $'2\n10'
}

@test "a member that comes, changes or goes in mid-read gives the old bytes or ESTALE" {
    local old=$BATS_TEST_TMPDIR/old got=$BATS_TEST_TMPDIR/got other name handle
    other=$(fixture joins)/other.h5
    enter_copy instants
    for name in added replaced rewritten removed; do
        cp -a "$(fixture joins)/long" "$SOURCE/$name"
    done
    cat "$MNT/added/@all/x.tsv" >"$old"
    declare -A handles
    for name in added replaced rewritten removed; do
        exec {handle}<"$MNT/$name/@all/x.csv"
        handles[$name]=$handle
        head -c 10 <&"$handle" >"$got.$name"
    done
    cp "$other" "$SOURCE/added/part0.h5"
    cp "$other" "$SOURCE/replaced/.new" && mv "$SOURCE"/replaced/{.new,part3.h5}
    cp "$other" "$SOURCE/rewritten/part3.h5"
    rm "$SOURCE/removed/part3.h5"
    for name in "${!handles[@]}"; do
        handle=${handles[$name]}
        if cat <&"$handle" >>"$got.$name" 2>"$got"; then
            cmp "$got.$name" "$old"
        else
            [[ $name != added ]] || fail "a new member spoilt an open file"
            assert_contains "$(<"$got")" "Stale file handle"
            cmp -n "$(stat -c %s "$got.$name")" "$got.$name" "$old"
        fi
        exec {handle}<&-
    done
    sleep 2
    assert_equal "$(uniq "$MNT/added/@all/x.csv" | xargs)" "7 1 2 3"
    assert_equal "$(uniq "$MNT/replaced/@all/x.csv" | xargs)" "1 2 7"
    assert_equal "$(uniq "$MNT/rewritten/@all/x.csv" | xargs)" "1 2 7"
    assert_equal "$(uniq "$MNT/removed/@all/x.csv" | xargs)" "1 2"
}

@test "within two seconds a new member brings its names, and a refusal ends with its cause" {
    enter_copy overlap
    assert_eio @all/t.csv overlap
    assert_fails_with "No such file" cat @all/n.csv
    rm "$SOURCE/b.nc"
    cp "$(fixture joins)/runs/run2.h5" "$SOURCE"
    sleep 2
    assert_lines @all/t.csv time,lat,t "${JANUARY[@]}"
    assert_lines @all/n.csv 2
}

@test "with allow_other, nothing in a join tells of a file that the caller cannot read" {
    require_root
    chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR"/{..,.}
    enter_copy site allow_other
    mkdir "$SOURCE/more"
    cp "$SOURCE/a.h5" "$SOURCE/more"
    : >"$SOURCE/more/secret_empty.h5"
    chmod go= "$SOURCE"/{secret*,vault,more/secret*}
    # Root reads first, so that the second user meets warm caches in the kernel and in the front.
    assert_eio more/@all/x.csv secret_empty.h5
    assert_equal "$(second_user cat more/@all/x.csv)" 1
    run ! second_user getfattr -n user.h5.error more/@all/x.csv
    rm -r "$SOURCE/more"
    assert_lines @all/x.csv 1 2 777 777
    assert_equal "$(second_user cat @all/x.csv)" $'1\n2'
    assert_lines @all/x@count.csv 4
    assert_equal "$(second_user cat @all/x@count.csv)" 2
    assert_equal "$(stat -c %s @all/x.npy) $(second_user stat -c %s @all/x.npy)" "160 144"
    assert_lines @all/y.csv 1 777 777
    assert_equal "$(second_user cat @all/y.csv)" 1
    assert_contains "$(xattr @all/x.csv h5.omitted)" secret_lacking.h5
    assert_lines @all/classified.csv 777
    for name in classified x@file=secret x@file=vault; do
        assert_fails_with "No such file" second_user cat "@all/$name.csv"
    done
    run second_user sh -c 'ls -a @all; cat @each/?.csv @all/?.meta @all/.contents.csv
        getfattr -n user.h5.omitted @all/?.csv; getfattr -d @all/*'
    assert_contains "$output" b.h5
    [[ ! $output =~ secret|vault|classified|777 ]] || fail "$output"
    assert_lines @all/x.csv 1 2 777 777
}

@test "a month on a warm mount decodes only that month's files" {
    enter joins/days
    assert_lines @all/t@time=2023-01@sum.csv t_sum 228
    local before
    before=$(counter chunks_decoded)
    assert_lines @all/t@time=2023-02@sum.csv t_sum 126
    assert_equal $(($(counter chunks_decoded) - before)) 2
}

@test "there may be more members than descriptors" {
    fixture joins
    ulimit -n 128
    enter joins/many cache_size=16M
    assert_lines @all/x.csv {1..300}
}

@test "the catalogues in a join describe the joined values" {
    enter joins/
    for name in {runs,year,overlap,detector/master.h5/scans}/@{all,each}/.{contents,attributes}.csv; do
        assert_contains "$(head -n 1 "$name")" path,
    done
    assert_contains "$(cat runs/@all/.contents.csv)" 'x.csv,dataset,"3,2",float64le'
}

@test "a join has its size and last byte in a view that needs no measuring, even if it is empty" {
    enter joins/many
    "$PYTHON" -c 'import numpy; assert numpy.load("@all/x@value<0.npy").shape == (0,)'
    "$PYTHON" -c 'import numpy; assert numpy.load("@all/x@value=29.npy").tolist() == [29]'
}
