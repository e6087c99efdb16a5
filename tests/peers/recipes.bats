#!/usr/bin/env bats
# The recipes whose programs are too heavy for `make test`. Their blocks are marked `shell-session`.
# shellcheck disable=SC2016 # the backquotes are Markdown's

load ../helpers

@test "the recipes for R and DuckDB" {
    cd "$BATS_TEST_TMPDIR"
    cp -r "$(fixture manual)" examples
    sed 's/^```console$/```sh/; s/^```shell-session$/```console/' "$TESTS/../docs/recipes.md" >page.md
    duckdb=$("$TESTS/conda-env" duckdb)
    PATH=${H5MOUNT%/*}:$PATH:$duckdb/bin LC_ALL=C.UTF-8 check transcript page.md 8 3>&-
}
