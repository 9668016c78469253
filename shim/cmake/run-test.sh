#!/usr/bin/env bash
# What a test from countalloc_add_test runs:
#   run-test.sh ALLOCDIFF BUDGET DUMP [run:FLAG | check:FLAG]... -- COMMAND...
allocdiff=$1 budget=$2 dump=$3
shift 3
run=() check=()
while (($# > 0)) && [[ $1 != -- ]]; do
    case $1 in
    run:*) run+=("${1#run:}") ;;
    check:*) check+=("${1#check:}") ;;
    esac
    shift
done

if [[ ${COUNTALLOC_UPDATE:-0} != 0 ]]; then
    check+=(--update)
    [[ -z ${COUNTALLOC_ACCEPT-} ]] || check+=(--accept "$COUNTALLOC_ACCEPT")
    mkdir -p -- "${budget%/*}"
elif [[ ! -e $budget ]]; then
    echo "$budget: there is no budget yet; build the target countalloc-update to create it" >&2
    exit 2
fi

# A program that fails still leaves a dump, and `check` compares its status with --expect-exit. The old dump is removed
# first, so that a program which cannot start is not judged by it.
rm -f -- "$dump"
"$allocdiff" run -o "$dump" "${run[@]}" "$@" || [[ -e $dump ]] || exit 2
"$allocdiff" check "${check[@]}" "$budget" "$dump"
status=$?
((status != 1)) || echo "To accept a rise, build the target countalloc-update with COUNTALLOC_ACCEPT='WINDOW' set."
exit $status
