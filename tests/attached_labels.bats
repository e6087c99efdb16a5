#!/usr/bin/env bats
# Labels that @with and conventions put on an axis.

load helpers

@test "an axis whose index is no number is refused" {
    enter ambiguous_names/.
    assert_eio plain.h5/scan/y@interpreted.csv "x differs"
}

@test "@with means the same axis whether or not a choice follows" {
    enter ambiguous_names/.
    assert_lines square.mat/a@with=t:0@0.csv t,index1,a 10,0,1 10,1,2
    assert_lines square.mat/a@with=t:0@t=10.csv t,index1,a 10,0,1 10,1,2
}

@test "a layer that is called X has labels, and @with takes a column of categories" {
    enter ambiguous_names/.
    assert_lines cells.h5ad/layers/X@interpreted@wide.csv obs,g1,g2 c1,2,0 c2,0,2
    assert_lines cells.h5ad/obsm/X_umap@with=obs.kind:0@wide.csv obs,obs.kind,0,1 c1,T,3,0 c2,T,0,3
}
