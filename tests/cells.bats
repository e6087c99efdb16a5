#!/usr/bin/env bats
# AnnData's embeddings and the mtx view, NWB's channels and lists, and pandas' periods and objects.

load helpers

@test "obsm and varm are labelled, in an h5mu and in each modality" {
    enter cells/both.h5mu interpret
    assert_lines obsm/rna@2:.csv obs,value c3,TRUE c4,FALSE
    cd mod/rna
    assert_lines obsm/X_umap@0.csv obs,column,value c1,0,0 c1,1,1
    assert_lines obsm/X_umap@kind=T@wide.csv obs,0,1 c1,0,1 c3,4,5
    assert_lines obsm/few.csv obs,column,value c1,1,7 c2,0,8 c3,1,9
    assert_lines varm/PCs.csv var,column,value g1,0,1 g2,0,2
    assert_lines raw/varm/PCs.csv var,column,value g0,0,3
    assert_lines X@kind=B.csv obs,var,value c2,g1,2
    assert_eio obsm/short.csv "obs differs in length"
    enter cells/old.h5ad interpret
    assert_lines obsm.csv 'obs,X_umap[0],X_umap[1]' c1,1,2
}

@test "the mtx view has a sparse matrix's entries, at their places in the selection" {
    local start="%%MatrixMarket matrix coordinate"
    enter cells/both.h5mu
    cd mod/rna
    assert_lines X.mtx "$start real general" "3 2 3" "1 2 0.10000000149011612" "2 1 2" "3 2 3"
    assert_same_output stat -c %s X@T.mtx -- count_bytes X.mtx
    cd layers
    assert_lines flags.mtx "$start integer general" "3 2 3" "1 2 1" "2 1 1" "3 2 0"
    assert_lines waves@:1.mtx "$start complex general" "1 2 1" "1 2 1 2"
    assert_lines counts@T.mtx "$start integer general" "2 3 3" "1 2 5" "2 1 4" "2 3 6"
    assert_lines counts@kind=T@var=g2,g1.mtx "$start integer general" "2 2 2" "1 1 4" "2 1 6"
    assert_lines counts@::-1,1:.mtx "$start integer general" "3 1 2" "3 1 4" "1 1 6"
    assert_lines counts@:1,:1.mtx "$start integer general" "1 1 0"
    [[ ! -e counts@0.mtx && ! -e ../obsm/X_umap.mtx && ! -e ../obs.mtx && ! -e .contents.mtx ]]
}

@test "an NWB channel is its electrode's id, and an index never passes for one" {
    enter cells/probe.nwb interpret
    assert_lines lfp/data.csv time,channel,value 0.5,20,0 0.5,30,1
    assert_lines lfp/data@channel=25..99.csv time,channel,value 0.5,30,1
    assert_lines cuts/data.csv time,channel,index2,value 0.5,10,0,0 0.5,10,1,1
    assert_lines samples/data.csv time,index1,value 0.5,0,0
    assert_lines turned/data.csv time,index1,value 0.5,0,0 0.5,1,1
    assert_eio past/data.csv "out of range"
    assert_eio before/data.csv "not in their table"
}

@test "an aligned table has its categories' columns" {
    enter cells/probe.nwb interpret
    assert_lines aligned.csv id,x,stimuli.x,stimuli.tags '0,1,3,"[""a"",""b""]"' '1,2,4,[]'
    assert_lines aligned@fields=stimuli.x.csv stimuli.x 3 4
}

@test "@long gives each element of a ragged column a row" {
    enter cells/probe.nwb interpret
    assert_lines units@fields=id,spikes,area@long.csv id,spikes,area 7,0.1,CA1 7,0.2,CA1 9,0.3,M2
    assert_lines units@fields=id,bursts@long@long.csv id,bursts 8,1 8,2 8,3
    assert_lines units@id=1@fields=id,spikes@long.csv id,spikes
    assert_lines aligned@long@fields=x,stimuli.tags.csv x,stimuli.tags 1,a 1,b
    assert_fails_with "are both ragged" "${H5MOUNT%/*}/h5cat" -i "$SOURCE/units@long"
    assert_cat_gives many@long.csv <(echo id,spikes && seq 0 149999 | awk '{print int($1 / 500) "," $1}')
    assert_lines many@long@-1:.csv id,spikes 299,149999
}

@test "periods, and pickled dates, times and decimals, are what pandas reads" {
    enter cells/frames.h5 interpret
    assert_lines objects@1:5@fields=x.csv x 0001-01-01 9999-12-31 10:20:00 12:00:00.25
    timeout "$MOUNT_TIMEOUT" "$PYTHON" -c '
import meant, sys
assert len([check() for _, check in meant.pandas_checks(*sys.argv[1:])]) == 18' "$SOURCE" "$MNT"
    enter cells/unknown.h5 interpret
    assert_eio zone.csv "datetime.datetime with no fixed offset"
}
