#!/usr/bin/env bats
# What live stacks add to `show`: the peak by site, lifetimes and the timeline.
# shellcheck disable=SC2016,SC2154 # the $ signs are jq's; bats sets $output and $stderr
load helpers

setup_file() {
    export MODEL=$BATS_FILE_TMPDIR/model
    compile "$MODEL" "$FIXTURES/heap_model.c" -O0
}

# live COMMAND...: records run.dump with live stacks, and lists it in run.json.
live() {
    rm -f run.dump
    record run.dump COUNTALLOC_STACKS=live "$@"
    allocdiff show --format json run.dump >run.json
}

# window NAME FILTER: a jq filter applied to one window of run.json.
window() {
    jq -c --arg name "$1" ".windows[] | select(.name == \$name) | $2" run.json
}

# In every window with a peak, the sites sum to it, and the timeline has it as its highest point.
peaks_add_up() {
    same "$(jq -c '[.windows[] | select(.peakBytes) | ([.sites[].peakBytes] | add // 0) == .peakBytes and
        ([.timeline[].netBytes] | max) == .peakBytes and (.timeline | length) <= 512 and
        [.timeline[].bytes] == ([.timeline[].bytes] | sort)] | unique' run.json)" '[true]'
}

model_agrees() {
    agree "$(jq -c 'def by_site(f): . as $window | [range(4) | "site\(.)" as $name |
            [$window.sites[] | select(.function == $name) | f] | add // 0];
        (.windows | INDEX(.name)) as $all | {a, b, c} | with_entries(.value = ($all[.key] | by_site(.peakBytes))) +
        ($all["process:model"] | {temporary: by_site(.temporary), reallocs: by_site(.reallocs)})' run.json)" "$(<expected)"
    peaks_add_up
}

@test "peaks, temporaries and reallocs equal a model's, in windows that overlap and pause" {
    for seed in 1 2 3; do
        live "$MODEL" $seed 60000 >expected
        model_agrees
    done
}

@test "peaks, temporaries and reallocs equal a model's, when threads free each other's blocks" {
    for seed in 4 5; do
        live COUNTALLOC_PEAK=1 "$MODEL" $seed 40000 threads >expected
        model_agrees
    done
}

@test "the sites sum to the peak while threads race" {
    compile churn "$ROOT/tests/workloads/churn.c"
    live COUNTALLOC_PEAK=1 ./churn 100000 4 4 >/dev/null
    same "$(window process:churn '.allocs >= 100000 and .peakBytes > 0')" true
    peaks_add_up
}

@test "without --peak, a process with several threads has no peak, but its thread windows do" {
    live "$SCRIPT" hold 1 5 thread t begin w hold 2 100 release end w 1 join
    same "$(window process:script '[.peakBytes, .timeline, .sites[0].peakBytes]')" '[null,null,null]'
    same "$(window w '[.peakBytes, ([.sites[].peakBytes] | add)]')" '[200,200]'
    has "$(allocdiff show --filter 'process:*' run.dump)" 'record with --peak as well'
}

@test "a window has the timeline of its highest entry, over all its threads" {
    live "$SCRIPT" begin w hold 1 50 release end w 1 thread t begin w alloc 1 10 hold 2 100 release hold 1 30 end w 1 join \
        begin w hold 1 199 end w 1
    same "$(window w '[.timeline[] | [.bytes, .netBytes, (.shares | add)]]')" \
        '[[0,0,0],[10,10,10],[110,100,100],[210,200,200],[240,30,30]]'
}

@test "blocks that a forked child inherited are the rest of its peak" {
    live "$SCRIPT" hold 1 100 fork begin w release hold 1 500 end w 1 join
    same "$(window w '[.peakBytes, [.sites[] | [.function, .peakBytes]]]')" '[400,[["allocate",500],["(the rest)",-100]]]'
    has "$(allocdiff show run.dump)" '-100 B at peak  (the rest: no stack)'
}

@test "a probe has the peak and the timeline of its best batch" {
    cat >probe.c <<'C'
#include <countalloc.h>
#include <stdlib.h>
static void step(void *calls) { free(malloc(++*(int *)calls <= 96 ? 5000 : 70)); }
int main(void) { int calls = 0; struct countalloc_stats stats; return countalloc_probe("p", step, &calls, NULL, &stats); }
C
    compile probe probe.c
    live ./probe
    same "$(window p '[.peakBytes, .sites[0].peakBytes, .timeline[-1].bytes]')" '[70,70,2240]'
}

@test "the timeline repeats exactly, and the dump does not grow with the number of allocations" {
    live "$MODEL" 6 100000 >/dev/null
    local first small
    first=$(window process:model .timeline) small=$(wc -c <run.dump)
    live "$MODEL" 6 100000 >/dev/null
    agree "$(window process:model .timeline)" "$first"
    live "$MODEL" 6 1000000 >/dev/null
    (($(wc -c <run.dump) < 2 * small))
}

@test "--weight orders the sites, and the row for the rest makes up the peak" {
    cat >weights.c <<'C'
#include <stdlib.h>
static void *many[100];
void most_allocs(void) { for (int i = 0; i < 100; i++) many[i] = malloc(1); for (int i = 0; i < 100; i++) free(many[i]); }
void most_temporary(void) { for (int i = 0; i < 50; i++) free(malloc(1)); }
void most_bytes(void) { for (int i = 0; i < 10; i++) free(malloc(900)); }
void most_peak(void) { free(malloc(5000)); }
void most_net(void) { *many = malloc(300); }
int main(void) { most_allocs(), most_temporary(), most_bytes(), most_net(), most_peak(); return 0; }
C
    compile weights weights.c -O0
    live ./weights
    for weight in allocs bytes net peak temporary; do
        run -0 allocdiff show --top 1 --weight $weight run.dump
        has "${lines[2]}" "most_$weight  weights.c:"
    done
    has "$(allocdiff show --top 1 run.dump)" most_allocs
    run -0 allocdiff show --top 1 --weight peak run.dump
    has "${lines[2]}" '5,000 B at peak'
    has "${lines[3]}" '<- main'
    has "${lines[4]}" '6 | void most_peak(void)'
    [[ ${lines[5]} == *' 300 B at peak '*'(the rest: 4 more sites)' ]]
}

@test "a weight that the dump lacks is refused, and an old dump opens without the new figures" {
    record plain.dump COUNTALLOC_STACKS=1 "$SCRIPT" alloc 1 8
    refused 'allocdiff run --stacks=live' show --weight net plain.dump
    live "$SCRIPT" alloc 20 8
    jq -c 'select(.type != "history") | del(.lifetimes)' run.dump >old.dump
    refused 'allocdiff run --stacks=live' show --weight peak old.dump
    same "$(allocdiff show --format json old.dump |
        jq -c '[has("findings"), (.windows[0] | has("timeline"), (.sites[0] | has("peakBytes", "temporary", "netBytes")))]')" \
        '[false,false,false,false,true]'
}

@test "a damaged history is refused" {
    live "$SCRIPT" hold 3 8
    for change in '.held[0] = 999' '.points[1] += 1' '.window = 7' '.changes[1,3] = 9000000000000000000' '.points = [range(2000)]'; do
        jq -c "if .type == \"history\" then $change else . end" run.dump >bad.dump
        refused 'record has a bad' show bad.dump
    done
}

@test "folded stacks count any weight that the dump has" {
    live "$SCRIPT" begin w alloc 3 10 hold 2 100 release hold 1 7 end w 1
    for pair in allocs=6 bytes=237 net=7 peak=200 temporary=4; do
        same "$(allocdiff show run.dump --format folded --weight ${pair%=*} | awk '{ sum += $NF } END { print sum }')" ${pair#*=}
    done
    record plain.dump COUNTALLOC_STACKS=1 "$SCRIPT" begin w alloc 1 8 end w 1
    refused 'allocdiff run --stacks=live' --allow-same-build plain.dump plain.dump --format folded --weight peak
}

# bats test_tags=slow
@test "a free finds its block's site beyond half a million sites" {
    compile many "$FIXTURES/many_sites.c" -O0 -fno-builtin
    live ./many
    same "$(window process:many '[.sites[] | [.function, .allocs, .netBytes]] | sort')" '[["allocate_last",2,10000],["descend",524287,0]]'
}
