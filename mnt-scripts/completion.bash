# shellcheck shell=bash
# Bash completion for h5mount, h5cat and h5run, on top of the bash-completion package.
#
# Names come from files, so none is ever expanded, and readline is not trusted to quote one: it
# leaves $ and ` bare in a name that is not on the disk. _h5mount_complete reads the line, has a
# function fill `offers` with plain text, and is alone in turning that into shell words.

# Splits the line before the cursor into `words`, without their quotes, and sets `starts` to their
# places. Of the last word, `quote` is the quote that is still open, and `replaced` is the part
# that readline will replace. Fails where only running something would tell what a word is.
_h5mount_read_line() {
    local LC_ALL=C at=0 from=0 word='' start='' rest piece
    # shellcheck disable=SC2016 # a pattern
    local variable='^\$(([A-Za-z_][A-Za-z0-9_]*)[^A-Za-z0-9_]|\{([A-Za-z_][A-Za-z0-9_]*)\})'
    local escapes="^\\\$'(([^\\']|\\\\[^'])*)'" home='^(~[A-Za-z0-9_.-]*)/'
    while ((at < ${#line})); do
        rest=${line:at} piece=${line:at:1}
        [[ -z $quote && $piece == [$' \t\n<>'] ]] || start=${start:-$at}
        case $quote$piece in
        "''" | '""') quote= ;;
        \'?) word+=$piece ;;
        \' | \") quote=$piece opened=$((at + 1)) ;;
        \\ | \"\\)
            piece=${rest:0:2}
            [[ $piece != \\ ]] || break
            [[ -z $quote || $piece == ?[\$\`\"\\$'\n'] ]] || word+=\\
            [[ $piece == ?$'\n' ]] || word+=${piece:1}
            ;;
        \$ | \"\$)
            if [[ $rest =~ $variable ]]; then
                piece=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
                word+=${!piece-}
                piece=\$${BASH_REMATCH[2]:-{$piece\}}
            elif [[ -z $quote && $rest =~ $escapes ]]; then
                piece=${BASH_REMATCH[0]} rest=${BASH_REMATCH[1]}
                word+=${rest@E}
            else
                return 1
            fi
            ;;
        \` | \"\` | \() return 1 ;;
        [$' \t\n<>'])
            [[ -z $start || $is_redirected ]] || words+=("$word") starts+=("$start")
            [[ -z $start ]] || is_redirected=
            [[ $piece != [\<\>] ]] || is_redirected=yes
            word='' start='' from=$((at + 1))
            ;;
        *)
            if [[ $start == "$at" && $piece == \~ ]]; then
                [[ $rest =~ $home ]] || return 1
                piece=${BASH_REMATCH[1]}
                eval "word=$piece" # The pattern lets nothing through but a user's name.
            else
                word+=$piece
            fi
            if [[ -z $quote && $COMP_WORDBREAKS == *"$piece"* ]]; then
                from=$((at + 1))
                [[ $piece != @ ]] || from=$at
            fi
            ;;
        esac
        ((at += ${#piece}))
    done
    [[ -z $quote ]] || from=$opened
    words+=("$word") starts+=("${start:-$at}")
    replaced=${line:from:at-from}
}

# Sets `quoted` to TEXT, as it must be typed where `quote` is open. That quote stays open.
_h5mount_quote() { # TEXT
    local at character
    quoted=$1
    [[ $1 == *[^[:alnum:]_@%+=:,./-]* ]] || return 0
    quoted=
    for ((at = 0; at < ${#1}; at++)); do
        character=${1:at:1}
        if [[ $character != [[:print:]] ]]; then
            _h5mount_quote_bytes "$character"
        elif [[ $character == [[:alnum:]_@%+=:,./-] || $character != [[:ascii:]] ||
            ($quote && $character != [\'\"\\\$\`!]) ]]; then
            quoted+=$character
        else
            quoted+=$quote\\$character$quote
        fi
    done
}

_h5mount_quote_bytes() { # BYTES
    local LC_ALL=C at byte
    for ((at = 0; at < ${#1}; at++)); do
        printf -v byte %d "'${1:at:1}"
        printf -v byte %03o $((byte & 255))
        quoted+=$quote\$\'\\$byte\'$quote
    done
}

# What is typed stays as it is, and only the rest of an offer is added to it.
_h5mount_reply() {
    local offer quoted shared rests=() start=$replaced
    for offer in "${offers[@]}"; do
        [[ $offer != "$cur"* ]] || rests+=("${offer#"$cur"}")
    done
    ((${#rests[@]} > 0)) || return 0
    if [[ ${COMP_TYPE-} == 63 ]]; then # This Tab only lists.
        for offer in "${rests[@]}"; do
            quote='' _h5mount_quote "${cur##*/}$offer"
            COMPREPLY+=("$quoted")
        done
        return
    fi
    shared=${rests[0]}
    for offer in "${rests[@]}"; do
        while [[ $offer != "$shared"* ]]; do
            shared=${shared%?}
        done
        _h5mount_quote "$offer"
        # Readline closes the quote itself unless the reply ends in one, even an escaped one.
        COMPREPLY+=("$start$quoted$quote")
    done
    [[ ${rests[0]} != */ ]] || compopt -o nospace 2>/dev/null
    # Readline inserts what all replies start with, which must not end inside an escape.
    if ((${#rests[@]} > 1)) && [[ ${COMP_TYPE-} != @(37|42) && ${COMPREPLY[*]} == *[\\\'\"]* ]]; then
        _h5mount_quote "$shared"
        COMPREPLY+=("$start$quoted")
    fi
    # It also takes a quote at the start of a reply for the one that is open.
    for offer in "${!COMPREPLY[@]}"; do
        [[ -z $quote || ${COMPREPLY[offer]} != "$quote"* ]] ||
            COMPREPLY[offer]=$quote${COMPREPLY[offer]}
    done
}

_h5mount_complete() { # FUNCTION ARGUMENT...: FUNCTION gets `words`, `cur` and `prev`
    local line=${COMP_LINE:0:COMP_POINT} words=() starts=() offers=()
    local quote='' opened replaced is_redirected=''
    COMPREPLY=()
    _h5mount_read_line || return
    local cur=${words[-1]} prev=${words[${#words[@]} > 1 ? -2 : -1]}
    if [[ $is_redirected ]]; then
        _h5mount_files
    else
        "$@" || return
    fi
    _h5mount_reply
}

# Bash itself completes variables, users and the commands within a substitution.
_h5mount_complete_own() { # FUNCTION
    _h5mount_complete "$1" || compopt -o bashdefault 2>/dev/null
}

_h5mount_offer() { # START END...
    local end
    for end in "${@:2}"; do
        offers+=("$1$end")
    done
}

# It asks for the size of nothing, since in a mount that can take long.
_h5mount_files() { # [-d] [START]: only directories; the path follows START in the word
    local files=(-o -printf '%f\0') names
    [[ ${1-} != -d ]] || { files=() && shift; }
    local path=${cur#"${1-}"}
    local directory=${path%"${path##*/}"}
    [[ $directory == /* ]] || directory=./$directory
    mapfile -d '' names < <(find "$directory" -mindepth 1 -maxdepth 1 \
        \( -type d -o -type l -xtype d \) -printf '%f/\0' "${files[@]}" 2>/dev/null)
    [[ ${path##*/} != .. ]] || names+=(../)
    _h5mount_offer "${cur%"${path##*/}"}" "${names[@]}"
}

_h5mount_options() {
    local last=${cur##*,}
    compopt -o nospace 2>/dev/null
    case $last in
    views=*) _h5mount_offer "${cur%"${cur##*[=:]}"}" csv raw bare tsv txt npy parquet mtx png svg meta table ;;
    missing=*) _h5mount_offer "${cur%=*}=" error fill ;;
    text_size=*) _h5mount_offer "${cur%=*}=" auto exact ;;
    allow_path=* | index_dir=*) _h5mount_files -d "${cur%"${last#*=}"}" ;;
    *)
        _h5mount_offer "${cur%"$last"}" allow_other allow_path= browse cache_size= copiers= debug gid= \
            guard_formulas header idle_timeout= index_dir= interpret match= \
            listers= missing= noheader reader_timeout= readers= remote_cache= salvage streamers= text_size= uid= \
            umask= views=
        ;;
    esac
}

_h5mount_mount_points() {
    local target
    while read -r target; do
        printf -v target %b "$target"
        [[ $cur == /* || $cur == '' && $target != "$PWD"/* ]] || target=${target#"$PWD"/}
        offers+=("$target/")
    done < <(findmnt --noheadings --raw --types fuse.h5mount --output TARGET)
}

# Sets `operands` to the places in $words of the operands before the cursor.
_h5mount_find_operands() {
    local place
    for ((place = 1; place < ${#words[@]} - 1; place++)); do
        case ${words[place]} in
        -o) ((place++)) ;;
        -*) ;;
        *) operands+=("$place") ;;
        esac
    done
}

# Offers what may follow an @, as COMMAND prints it. Only what is typed can hold a line break, so
# an offer has as many lines as that.
_h5mount_steps() { # COMMAND...
    [[ ${cur##*/} == ?*@* ]] || return 0
    local lines at breaks=${cur//[^$'\n']/} end=${cur##*$'\n'}
    mapfile -t lines < <(timeout 5 "$@" -- "$cur" 2>/dev/null)
    for ((at = ${#breaks}; at < ${#lines[@]}; at += ${#breaks} + 1)); do
        [[ ${lines[at]} == "$end"* && ${lines[at]#"$end"} != */* ]] || continue
        offers+=("$cur${lines[at]#"$end"}")
        compopt -o nospace 2>/dev/null
    done
}

# Any file may be a source: HDF5 is told by its signature, not its extension.
_h5mount_offers() {
    local operands=()
    _h5mount_find_operands
    if [[ $prev == -o ]]; then
        _h5mount_options
    elif [[ $prev == @(-u|--unmount|--status|--log) ]]; then
        _h5mount_mount_points
    elif [[ $cur == -* ]]; then
        _h5mount_offer '' -b -f -i -o -u --why --complete --status --log --measure --help --version
    elif [[ " ${words[*]} " == *" --"@(why|measure|complete)" "* ]]; then
        _h5mount_steps "${words[0]}" --complete
        _h5mount_files
    elif ((${#operands[@]} == 0)); then
        _h5mount_files
    elif ((${#operands[@]} == 1)); then
        _h5mount_files -d
    fi
}

_h5run_offers() {
    local operands=()
    _h5mount_find_operands
    if ((${#operands[@]} < 2)) && [[ $prev == -o ]]; then
        _h5mount_options
    elif ((${#operands[@]} < 2)) && [[ $cur == -* ]]; then
        _h5mount_offer '' -b -i -o --help
    elif ((${#operands[@]} == 0)); then
        _h5mount_files
    else
        _h5run_hand_over "${starts[${operands[1]:--1}]}"
    fi
}

# _command_offset counts in COMP_WORDS, where = and : split a word.
_h5run_hand_over() { # BYTES: of the line, before the command
    local offset=0 rest
    LC_ALL=C printf -v rest '%.*s' "$1" "$line"
    while rest=${rest#"${rest%%[^[:space:]]*}"} && [[ -n $rest ]] && ((offset < COMP_CWORD)); do
        rest=${rest#"${COMP_WORDS[offset++]}"}
    done
    _command_offset "$offset"
}

# Once the word goes on past a file, h5cat itself lists what is there.
_h5cat_offers() {
    local list=("${words[0]}" -l)
    [[ " ${words[*]} " != *" "@(-i|--interpret)" "* ]] || list+=(-i)
    if [[ $prev == -o ]]; then
        _h5mount_options
    elif [[ $cur == -* ]]; then
        _h5mount_offer '' -f -i -l -o -r --check --help --version
    elif [[ $cur == */* && ! -d ${cur%/*}/ ]]; then
        mapfile -d '' offers < <(timeout 5 "${list[@]}" --null -- "${cur%/*}/" 2>/dev/null)
        _h5mount_steps "${list[@]}"
    else
        compopt -o nospace 2>/dev/null
        _h5mount_files
        _h5mount_steps "${list[@]}"
    fi
}

_h5mount() { _h5mount_complete_own _h5mount_offers; }
_h5run() { _h5mount_complete_own _h5run_offers; }
_h5cat() { _h5mount_complete_own _h5cat_offers; }

# A program that reads files keeps its own completion for all but the paths in a mount.
declare -gA _h5mount_own_completions

_h5mount_reader_offers() {
    local directory=${cur%"${cur##*/}"}
    [[ $cur != -* && $(findmnt --noheadings --output FSTYPE --target "${directory:-.}" \
        2>/dev/null) == *fuse.h5mount ]] || return
    compopt +o filenames 2>/dev/null
    _h5mount_steps h5mount --complete
    _h5mount_files
}

_h5mount_reader() {
    _h5mount_complete _h5mount_reader_offers || "${_h5mount_own_completions[${1##*/}]}" "$@"
}

h5mount_complete_in() { # PROGRAM...
    local program form='^(.* -F )([^ ]+) '
    for program; do
        complete -p "$program" &>/dev/null || _completion_loader "$program"
        [[ $(complete -p "$program" 2>/dev/null) =~ $form &&
            ${BASH_REMATCH[2]} != _h5mount_reader ]] || continue
        _h5mount_own_completions[$program]=${BASH_REMATCH[2]}
        eval "${BASH_REMATCH[1]}_h5mount_reader ${program@Q}"
    done
}

h5mount_complete_in cat cp head less ls tail wc
complete -F _h5cat h5cat
complete -F _h5mount h5mount
complete -F _h5run h5run
