#!/usr/bin/env bats
# The lint of the folders' order, on small programs that keep and break its rules.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # shellcheck disable=SC2016 # The backquotes are Markdown.
    printf '| `%s` | a job |\n' upper lower model reader |
        cat <(printf '%s\n' '| folder in `src/` | its job |' '| --- | --- |') - >order.md
}

compile() { # FOLDER/NAME CODE
    mkdir -p "src/${1%/*}"
    cc -x c -c -o "src/$1.o" - <<<"$2"
}

calling() { # FOLDER/NAME [CALLEE]: a file with one function, called NAME
    compile "$1" "void ${2:-unused}(void); void ${1#*/}(void) { ${2:+$2();} }"
}

lint() {
    "$PYTHON" "$TESTS/lint/layers.py" order.md src/*/*.o
}

@test "calls that go down the table pass, and one that goes up fails" {
    calling upper/a b
    calling lower/b c
    calling model/c
    calling reader/r c
    lint
    calling lower/d a
    assert_fails_with "out of order: lower/d.c uses upper/a.c (a)" lint
}

@test "the reader uses only the model, and nothing uses the reader" {
    calling lower/a
    calling reader/r a
    calling model/m r
    assert_fails_with "reader/r.c uses lower/a.c" lint
    assert_fails_with "model/m.c uses reader/r.c" lint
}

@test "a circle fails, even one that goes through a registry's row" {
    calling lower/a b
    calling lower/b find
    compile lower/registry 'void a(void); void (*rows[])(void) = {a}; void find(void) {}'
    assert_fails_with "a circle: lower/a.c uses lower/b.c (b); lower/b.c uses lower/registry.c" lint
}

@test "a folder that the table leaves out fails" {
    calling stray/a
    assert_fails_with "the table of folders lacks stray" lint
}
