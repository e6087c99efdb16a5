#!/usr/bin/env bats
# The text of every type and shape.

load helpers

@test "every type and shape agrees with h5py, as a dataset and as an attribute" {
    for file in integers floats strings labels sequences compounds shapes half_matrix; do
        enter "types_and_shapes/$file.h5"
        assert_matches_h5py
    done
}

@test "integers are exact at any width" {
    enter types_and_shapes/integers.h5
    assert_lines exact.csv 9007199254740993 9223372036854775807 -9223372036854775808
    assert_lines int128.csv -170141183460469231731687303715884105728 170141183460469231731687303715884105727
    assert_lines twelve_bits.csv -1 2047 -2048
    assert_lines time.csv 1000000000 -1
}

@test "floats are as short as reads back, and small ones are as %g" {
    enter types_and_shapes/floats.h5
    for file in double single; do
        assert_lines $file.csv 16,0.1,1e-05,0.0001,1000000000000000,1e+16,-0,nan,inf,-inf
    done
    assert_lines half.csv 4.0625,65504,5.96046e-08
    assert_lines bfloat16.csv 1,3.14062,-inf
    assert_lines vax.csv 1 -2.5
    assert_lines complex.csv r,i 1,2 -0.5,-0.1
}

@test "big-endian float16 reads without libhdf5's help" {
    enter types_and_shapes/half_matrix.h5
    [[ $(head -n 1 DS16BITS.csv) == 16,0.5,1,1.5,* && $(tail -n 1 DS16BITS.csv) == *,7.4375,7.9375 ]]
    cells=$(paste -sd, DS16BITS.csv)
    assert_equal "$(xattr DS16BITS.csv DS16BITS)" "$cells"
    assert_equal "$(wc -c <DS16BITS.raw) $(od -An -N2 -tx1 DS16BITS.raw)" "256  4c 00"
}

@test "strings keep their bytes, and are quoted only where needed" {
    enter types_and_shapes/strings.h5
    assert_equal "$(grep -n wörld greeting.csv)" 2:wörld
    assert_lines latin1.csv $'20\xb0C'
    assert_lines awkward.csv '"a,b"' '"say ""hi"""' '"two' 'lines"' $'"cr\r"' '""' ' padded ' =1+1
    assert_lines terminated.csv full! a ' c   '
    cmp space_padded.csv <(printf 'full!\na\0b\n c\n')
    cmp lone.raw <(echo a,b)
    [[ ! -e greeting.raw && ! -e greeting && ! -e greeting.npy ]]
}

@test "enums, opaque values, references and sequences" {
    enter types_and_shapes/labels.h5
    assert_lines colours.csv RED '"a,b"' 3 DARK
    assert_lines opaque.csv 00abff 102030
    assert_lines objects.csv /g/target /g / '""'
    assert_equal "$(head -n 1 regions.csv)" '"/g/target (2,2)-(7,7)"'
    enter types_and_shapes/unlimited_regions.h5
    assert_lines regions.csv '"/x (1,8)-(2,9) (5,8)-(6,9) (9,8)-(9,9)"' '"/x (3,0)-(9,1)"' "/x none"
    enter types_and_shapes/sequences.h5
    assert_lines integers.csv '"[1,2,3]"' '[]' '[-4]'
    assert_lines nested.tsv '[[1,2],[],[3]]'
}

@test "compounds have a header of flattened names, which noheader drops" {
    enter types_and_shapes/compounds.h5
    assert_lines nested.csv 'a.b,a.c,v[0],v[1],m[0][0],m[0][1],m[1][0],m[1][1],p[0].q,p[1].q' \
        1,2,3,4,5,6,7,8,9,10
    assert_lines awkward.csv '"a,b","say ""hi""","two' 'lines"' 1,2,3
    assert_lines no_rows.csv f0,f1
    enter types_and_shapes/compounds.h5 noheader
    assert_lines flat.csv 1,0.5,one 2,-1,
    [[ -f no_rows.csv && ! -s no_rows.csv ]]
}

@test "the last axis runs across, and the others down" {
    enter types_and_shapes/shapes.h5
    assert_lines scalar.csv 42
    assert_lines line.csv 0 1 2
    assert_lines cube.csv 0,1,2 3,4,5 6,7,8 9,10,11
    assert_lines array_type.csv 0,1,2 3,4,5
    assert_prints_nothing cat no_values.csv no_rows.csv no_columns.csv null.csv
}

@test "in TSV a record is one line" {
    enter types_and_shapes/strings.h5
    assert_lines awkward_fixed.tsv $'a,b\tsay "hi"\ttwo\\nlines\tcr\\r\t\t padded \t=1+1'
}

@test "a dataset with none of the listed views is listed as CSV" {
    enter types_and_shapes/strings.h5 views=raw:npy
    assert_equal "$(echo greeting* latin1* lone*)" "greeting.csv latin1.npy latin1.raw lone.raw"
}
