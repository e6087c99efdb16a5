#!/usr/bin/env bats
# less and rg would trust a size, and yet start without one.
# shellcheck disable=SC2016 # The commands are for sh to expand.

load ../helpers
load matrix

on_terminal() { # COMMAND [KEYS AWAITED]...
    LOG=$LOG "$PYTHON" "$TESTS/peers/terminal.py" "$@"
}

# A measure of endless0.csv would take hours.
@test "they start at once" {
    local input option
    enter busy/busy.h5 streamers=+bash:dash
    for input in endless0.csv '<endless0.csv'; do
        on_terminal "less $input" '' '(0\r\n){23}' ' ' '(0\r\n){23}'
    done
    on_terminal 'less endless0.csv' '' '(0\r\n){23}' 300000g= 'lines 300000-'
    for option in --mmap --no-mmap -j1; do
        assert_equal "$(timeout 20 rg "$option" -m1 . endless0.csv)" 0
    done
}

@test "less finds the end, a late line and the middle" {
    local input middle
    middle=$(tail -c +$((SIZE / 2)) "$PLAIN/y.csv" | sed -n '5s/,.*//p')
    for input in d/x.csv '<d/x.csv'; do
        enter_unmeasured
        on_terminal "less $input" '' id,value G '\n71999,' g id,value
        enter_unmeasured
        on_terminal "less $input" '' id,value $'/^71990,\n' '\n71999,'
        enter_unmeasured
        on_terminal "less $input" '' id,value 50% "\\n$middle,"
        enter_unmeasured
        on_terminal "less +G $input" '' '\n71999,'
    done
}

@test "Ctrl-C gets less back from a measure" {
    enter busy/busy.h5
    on_terminal 'less endless0.csv' '' '(0\r\n){23}' G 'log:endless0.csv: measuring.* less waits' \
        $'\003' 'Cannot seek to end' $'\n1000g=' 'lines 1000-'
}

@test "rg gets the right bytes, whether or not it would map the file" {
    local commands=('rg '{--mmap,--no-mmap}' '{'"row 7"','-c ""','-U "1999,.*\n72?"','-b ^71999,'}' d/x.csv')
    assert_as_on_a_copy "${commands[@]}" 'rg --pre tac -m1 row d/x.csv' \
        'stat d/x.csv >/dev/null; rg --mmap -c "" d/x.csv'
    assert_so_beside_listings "${commands[@]:0:2}"
}

@test "to both a bad chunk is an error, not the end" {
    enter costly_reads/costly_reads.h5
    assert_fails_with "Input/output error" rg -c x torn.csv
    on_terminal 'less torn.csv' '' '\n22\r' G 'read error'
}
