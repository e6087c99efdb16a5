#!/usr/bin/env bats
# Data as its producer means it. peers/producers.bats compares with the producers themselves.

load helpers

@test "a frame is one file, and its group still opens" {
    enter conventions/frames.h5 interpret
    assert_equal "$(echo *)" "fixed.csv objects.csv pickles.csv table table.csv texts.csv"
    for name in fixed table; do
        assert_lines $name.csv day,site,n 2020-01-01T00:00:00Z,Oslo,1 2020-01-02T00:00:00Z,,2
    done
    assert_lines fixed/axis0.csv site n
    assert_lines fixed@site=Oslo@fields=n.csv n 1
    assert_equal "$(xattr fixed.csv h5.convention)" pandas
}

@test "without -i nothing new is listed, and the same tables open by name" {
    enter conventions/frames.h5
    assert_equal "$(echo *)" "fixed objects pickles.csv table texts.csv"
    assert_lines fixed@fields=n.csv n 1 2
    assert_lines texts@interpreted.csv "Köln 🌳"
    assert_cat_gives fixed.csv table.csv
    assert_fails_with "No such file" cat table/meta.csv
}

@test "a pickle is read as data in every protocol, and is never run" {
    enter conventions/frames.h5 interpret
    assert_equal "$(uniq -c pickles.csv | sed 's/""/"/g')" \
        '      6 "[{"k":[1,-1180591620717411303424,0.1]},"é\n\\","b",null,[[1,0],[0,1]]]"'
    assert_eio objects.csv "column bad" posix.system @stored
    assert_lines objects@fields=site,n.csv site,n Oslo,1 ,2
    [[ ! -e ${SOURCE%/*}/was-run ]]
}

@test "a netCDF variable has its coordinates, and is padded to its dimension" {
    enter conventions/month2.nc interpret
    assert_equal "$(echo *)" "lat.csv late.csv lon.csv pr.csv site.csv tas.csv time.csv"
    assert_lines late.csv time,late 2020-02-01T00:00:00,5 2020-02-30T06:00:00,
    assert_lines site.csv site 7
    assert_equal "$(head -n 2 .table.csv | xargs)" \
        "time,lat,lon,tas,pr 2020-02-01T00:00:00,60.1,0,0,0"
    assert_equal "$(xattr .table.csv h5.omitted | sort | xargs)" "_nc4_non_coord_site late"
}

@test "steps choose by coordinate, and decode only the chunks that they need" {
    enter conventions/month2.nc
    assert_lines tas@lat=52,lon=10@fields=lat,tas.csv lat,tas 52.5,3 52.5,9
    assert_at_most "$(counter chunks_decoded)" 3
    assert_lines tas@lat=60.1..,lon=0,time=2020-02-30T06.csv time,lat,lon,tas \
        2020-02-30T06:00:00,60.1,0,6
    assert_lines tas@time=..2020-02-29,lat=40..50@wide.csv time,lat,0,10 2020-02-01T00:00:00,45,4,5
    assert_lines tas@time=2021.csv time,lat,lon,tas
    assert_equal "$(od -An -tf4 tas@lat=45,lon=0.raw | xargs)" "4 10"
    for step in lat=37 lat=68 lon=5 lat=50..40 time=soon height=1; do
        assert_fails_with "No such file" cat "tas@$step.csv"
    done
}

@test "slices and @T take labels along, and @stored, @decoded and raw are as released" {
    enter conventions/month2.nc interpret
    assert_lines 'tas@0, ::-2, -1@T.csv' lon,lat,time,tas 10,45,2020-02-01T00:00:00,5 \
        10,60.1,2020-02-01T00:00:00,1
    assert_lines tas@stored@...,0.csv 0,2,4 6,8,10
    assert_lines time@decoded.csv 0 29.25
    assert_equal "$(od -An -tf8 time.raw | xargs)" "0 29.25"
}

@test "@long, @wide and @header lay out any dataset" {
    enter conventions/others.h5
    assert_lines detector@long.csv index0,index1,value 0,0,10 0,1,40
    assert_lines detector@0,::-1@long.csv index0,index1,value 0,1,40 0,0,10
    assert_lines detector@long@wide.csv index0,0,1 0,10,40
    assert_lines detector@header.csv 'detector[0],detector[1]' 10,40
    enter conventions/others.h5 header
    assert_lines old/x.csv x 0.25 0.5
}

@test "MATLAB's arrays, strings, cells and structs" {
    enter conventions/matlab.h5 interpret
    assert_equal "$(echo *)" "circle m.csv mixed none.csv people.csv rows.csv runs simple.csv \
sparse.csv when.csv zeros.csv"
    assert_lines m.csv 0,1,2 3,4,5
    assert_lines rows.csv "oak " '"a🌳,"'
    assert_prints_nothing cat none.csv
    assert_lines simple.csv '"elm, red",2.5'
    assert_lines people.csv age,name 3,Ann 4,Bo
    assert_lines runs/1/gain.csv 1,1
    assert_equal "$(grep -r birch mixed)" mixed/1.csv:birch
    assert_lines sparse.csv row,column,value 3,1,5 1,2,6
    assert_lines zeros.csv row,column,value
    assert_eio when.csv "MATLAB object of class datetime" @stored
    assert_eio circle/1.csv circle
    assert_fails_with "No such file" cat m@0.raw
    assert_lines m@stored.csv 0,3 1,4 2,5
}

@test "NeXus, ODIM, 10x, Loom, BIOM and single types" {
    enter conventions/others.h5 interpret
    assert_lines scan/counts.csv index0,q.low,q.high,counts,errors 0,0.5,1.5,10,1 0,1.5,2.5,40,2
    assert_lines detector.csv 10,40
    assert_lines old/y.csv x,y 0.25,7 0.5,8
    assert_lines dataset1/data1/data.csv ,18,
    assert_lines matrix.csv barcode,feature,value 'AA,"a,b",3' AA,CD4,1 'CC,"a,b",2'
    assert_lines matrix@feature=a%2Cb@1.csv barcode,feature,value 'CC,"a,b",2'
    assert_lines matrix@T@wide.csv feature,AA,CC CD4,1,0 '"a,b",3,2'
    assert_lines loom/matrix.csv gene,cell,value CD4,a,1 CD4,b,0
    assert_lines biom/sample/matrix.csv observation,sample,value o,t,4
    assert_lines from_r.csv 1 '""'
    assert_lines months.csv 2020-02-01T00:00:00 '""'
    assert_lines many.csv n299999 '""' n0 n1 n2
    assert_equal "$(xattr letters.csv word)" oak
}

@test "a convention that lies gives EIO with the cause" {
    enter conventions/lies.h5 interpret
    assert_eio backwards.csv "go backwards" @stored
    assert_eio past.csv "past the end"
    assert_eio outside.csv "outside its shape"
    assert_eio shape.csv "shape does not match"
    assert_eio code.csv "code 2 is out of range"
    assert_eio unequal.csv "column x differs in length"
    assert_eio ragged.csv "column x" "go backwards"
}

@test "a terminal gets a hint at -i, and a pipe gets none" {
    cd "$BATS_TEST_TMPDIR"
    mount="$H5MOUNT $(fixture conventions)/month2.nc mnt && $H5MOUNT -u mnt"
    mkdir mnt
    assert_contains "$(timeout 60 script -qec "$mount" /dev/null)" "holds netCDF data"
    run -0 timeout 60 sh -c "$mount"
    assert_equal "$output" ""
}
