# Bash completion for allocdiff. Commands, flags and formats are read from its --help, so they are always
# those of the installed version.

# _allocdiff_offer WORD CHOICES: completes the part of WORD after its last comma.
_allocdiff_offer() {
    local last=${1##*,}
    mapfile -t COMPREPLY < <(compgen -P "${1%"$last"}" -W "$2" -- "$last")
}

# _allocdiff_value FLAG WORD HELP: offers FLAG's values, and fails if it takes none. If it offers nothing, bash
# completes file names.
_allocdiff_value() {
    local line
    line=$(grep -E -e "^ +(-., )?$1(, --[a-z-]+)? [^ ]" <<<"$3") || return 1
    case $1 in
    --format) _allocdiff_offer "$2" "$(sed 's/.*  //; s/;.*//; s/,//g; s/ or / /' <<<"$line")" ;;
    --gate) _allocdiff_offer "$2" "$(grep -owE 'allocs|bytes|net|peak|mapped|time|waste' <<<"$line" | awk '!seen[$0]++')" ;;
    --job-kind) _allocdiff_offer "$2" 'dry short measured' ;;
    --match) _allocdiff_offer "$2" 'fullname method' ;;
    --pin) _allocdiff_offer "$2" 'time random' ;;
    --weight) _allocdiff_offer "$2" 'allocs bytes net peak temporary' ;;
    --env) mapfile -t COMPREPLY < <(compgen -e -- "$2") ;;
    esac
}

_allocdiff() {
    local tool=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local help commands i
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return 0
    done

    help=$("$tool" --help 2>/dev/null) || return 0
    commands=$(sed -n 's/^  allocdiff \([a-z][a-z]*\) .*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -e "${COMP_WORDS[1]}" <<<"$commands"; then
        help=$("$tool" "${COMP_WORDS[1]}" --help)
    fi

    # Bash splits --flag=value into three words.
    local has_equals=true
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    else
        has_equals=false
    fi
    if $has_equals && [[ $previous == --stacks ]]; then
        _allocdiff_offer "$word" 'live waste'
    elif [[ $previous =~ ^-[a-z-]+$ ]] && _allocdiff_value "$previous" "$word" "$help"; then
        return 0
    elif [[ $word == -* ]]; then
        _allocdiff_offer "$word" "$(sed -En 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word"; compgen -f -- "$word")
    fi
    return 0
}

complete -o default -F _allocdiff allocdiff
