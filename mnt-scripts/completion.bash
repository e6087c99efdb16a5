# shellcheck shell=bash
# Bash completion for h5mount, h5cat and h5run, on top of the bash-completion package.

# Readline replaces only what follows the last = or :, so that much is cut from each reply.
_h5mount_reply() { # TYPED CHOICE...: TYPED is the part of $cur that is already settled
    local choice replaced=${cur##*[=:]}
    for choice in "${@:2}"; do
        choice=$1$choice
        [[ $choice != "$cur"* ]] || COMPREPLY+=("${choice:${#cur}-${#replaced}}")
    done
}

_h5mount_options() {
    local last=${cur##*,}
    compopt -o nospace 2>/dev/null
    case $last in
    views=*) _h5mount_reply "${cur%"${cur##*[=:]}"}" csv raw bare tsv txt npy parquet mtx png svg meta table ;;
    missing=*) _h5mount_reply "${cur%=*}=" error fill ;;
    text_size=*) _h5mount_reply "${cur%=*}=" auto exact ;;
    allow_path=* | index_dir=*)
        local cur=${last#*=}
        _filedir -d
        ;;
    *)
        _h5mount_reply "${cur%"$last"}" allow_other allow_path= cache_size= copiers= debug gid= \
            guard_formulas header idle_timeout= index_dir= interpret match= \
            listers= missing= noheader reader_timeout= readers= salvage streamers= text_size= uid= \
            umask= views=
        ;;
    esac
}

_h5mount_mount_points() {
    local target
    compopt -o filenames 2>/dev/null
    while read -r target; do
        printf -v target %b "$target"
        [[ $cur == /* || $cur == '' && $target != "$PWD"/* ]] || target=${target#"$PWD"/}
        [[ $target != "${cur//\\/}"* ]] || COMPREPLY+=("$target")
    done < <(findmnt --noheadings --raw --types fuse.h5mount --output TARGET)
}

# Sets `operands` to the places in $words of the operands before the cursor.
_h5mount_find_operands() {
    local place
    for ((place = 1; place < cword; place++)); do
        case ${words[place]} in
        -o) ((place++)) ;;
        -*) ;;
        *) operands+=("$place") ;;
        esac
    done
}

# Offers what may follow an @, as COMMAND prints it. Fails if that is nothing. Only the new letters
# are added to the word, and they never need quotes.
_h5mount_steps() { # REPLACED COMMAND...: REPLACED is the part of the word that readline replaces
    local offer typed=${cur//[\\\'\"]/}
    typed=${typed/#\~\//$HOME/}
    [[ ${typed##*/} == ?*@* ]] || return
    while IFS= read -r offer; do
        [[ $offer != "$typed"* || ${offer:${#typed}} == */* ]] || COMPREPLY+=("$1${offer:${#typed}}")
    done < <(timeout 5 "${@:2}" -- "$typed" 2>/dev/null)
    ((${#COMPREPLY[@]} > 0)) || return
    compopt +o filenames -o nospace 2>/dev/null
    return 0
}

# Any file may be a source: HDF5 is told by its signature, not its extension.
_h5mount() {
    local cur prev words cword operands=()
    _init_completion -n =: || return
    _h5mount_find_operands
    if [[ $prev == -o ]]; then
        _h5mount_options
    elif [[ $prev == @(-u|--unmount|--status|--log) ]]; then
        _h5mount_mount_points
    elif [[ $cur == -* ]]; then
        _h5mount_reply '' -f -i -o -u --why --complete --status --log --measure --help --version
    elif [[ " ${words[*]} " == *" --"@(why|measure|complete)" "* ]]; then
        _h5mount_steps "$2" "${words[0]}" --complete || _filedir
    elif ((${#operands[@]} == 0)); then
        _filedir
    elif ((${#operands[@]} == 1)); then
        _filedir -d
    fi
}

_h5run() {
    local cur prev words cword operands=()
    _init_completion -n =: || return
    _h5mount_find_operands
    if ((${#operands[@]} < 2)) && [[ $prev == -o ]]; then
        _h5mount_options
    elif ((${#operands[@]} < 2)) && [[ $cur == -* ]]; then
        _h5mount_reply '' -i -o --help
    elif ((${#operands[@]} == 0)); then
        _filedir
    else
        # _command_offset counts in COMP_WORDS, where = and : split a word.
        local command=${operands[1]:-$cword} offset=0 rest
        printf -v rest %s "${words[@]:0:command}"
        while [[ -n $rest ]] && ((offset < COMP_CWORD)); do
            rest=${rest#"${COMP_WORDS[offset++]}"}
        done
        _command_offset "$offset"
    fi
}

# Once the word goes on past a file, h5cat itself lists what is there.
_h5cat() {
    local cur prev words cword path flags=()
    _init_completion -n =:@ || return
    [[ " ${words[*]} " != *" -i "* ]] || flags=(-i)
    local typed=${cur//\\/}
    typed=${typed/#\~\//$HOME/}
    if [[ $prev == -o ]]; then
        _h5mount_options
    elif [[ $cur == -* ]]; then
        _h5mount_reply '' -f -i -l -o -r --check --help --version
    elif _h5mount_steps "$2" "${words[0]}" "${flags[@]}" -l; then
        return
    elif [[ $typed == */* && ! -d ${typed%/*}/ ]]; then
        compopt -o filenames 2>/dev/null
        while IFS= read -r path; do
            [[ $path != "$typed"* ]] || COMPREPLY+=("$path")
        done < <(timeout 5 "${words[0]}" "${flags[@]}" -l -- "${typed%/*}" 2>/dev/null)
        [[ ${COMPREPLY[0]-} != */ ]] || compopt -o nospace 2>/dev/null
    else
        compopt -o nospace 2>/dev/null
        _filedir
    fi
}

# A program that reads files keeps its own completion for all but the steps of a path in a mount.
declare -gA _h5mount_own_completions

_h5mount_reader() {
    local cur
    _get_comp_words_by_ref -n =:@ cur
    _h5mount_steps "$2" h5mount --complete || "${_h5mount_own_completions[${1##*/}]}" "$@"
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
