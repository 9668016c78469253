# --format html, in headless Chromium, or in the browser that PAGE_BROWSER names. tests/fixtures/browser.py explains the steps.
# shellcheck disable=SC2016 # the $ signs are JavaScript's
load helpers
load ../fixtures/hostile

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$FIXTURES/stages.c" .
    compile stages stages.c
    record before.dump COUNTALLOC_STACKS=live ./stages
    record after.dump COUNTALLOC_STACKS=live ./stages head
}

setup() {
    [[ $PAGE_BROWSER ]] || command -v chromedriver >/dev/null || skip "chromium-driver is not installed"
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.dump . || return
}

# browse [light|dark]: a browser is slow to start, so each test has many steps.
browse() {
    python3 "$FIXTURES/browser.py" "${PAGE_BROWSER:-chromium}" "$@" 3>&-
}

@test "page: a comparison leads with its cause, and works by mouse, by keyboard, by link and on a phone" {
    run -1 allocdiff before.dump after.dump --format html=page.html
    browse <<'STEPS'
        open page.html
        expect texts("h1") is REGRESSED 1 of 3 windows, 1 improved
        expect texts("#advice-title, .amount, .subject .function, #advice .marked code") is 1 cause / +60 allocs / parse / STAGE(parse, 2) / -15 allocs
        expect texts("#advice .callers .function") is parse / load / main
        expect rows("#windows") is convert +45 / batch 10 -1 / batch 9 1
        expect texts("#figures dd") is 1 / +45 / 40 → 85 / +75 / 880 → 955 / 0 / 80
        expect find("#explanation").textContent.includes("+60 allocs  +120 B") is true

        expect texts("#charts .peak") is base peak 80 B / head peak 80 B
        expect rows("#heap-legend") is At the peak base head change / scan 80 80 / held 80 80
        focus #charts
        press End
        press ArrowLeft
        expect rows("#heap-legend") is After 955 B base head change / print 3 3 / held 3 3

        expect texts(".box") is all / main / load / parse / scan / print
        expect ["parse", "scan", "print"].map(percent) is 70 / 10 / 20
        expect shown("[data-change]").map((box) => box.dataset.change) is +45 / +45 / +60 / +60 / -15
        expect ["parse", "print"].map((name) => getComputedStyle(find(".box", name)).backgroundImage.match(/\d+/g)).map(([red, , blue]) => +red > +blue) is true / false
        expect rows("#sites tbody")[0] is parse stages.c:16 70 +60 140 +120 0 0 70 +60 0

        click .box with load
        expect texts(".box"), percent("load") is all / main / load / parse / scan / 100
        expect texts("#sites .function") is parse / scan
        press ArrowDown
        expect texts("#hover") is parse: 10 → 70 allocations (+60)
        press Enter
        expect texts(".box:not(.above), #zoom-source .marked code") is parse / STAGE(parse, 2)
        press Escape
        expect percent("load") is 80
        press 2
        expect ["parse", "scan", "print"].map(percent) is 14 / 80 / 6
        click #width button with Changes
        expect texts(".box") is all / main / load / parse / print
        click #width button with All
        press 4
        expect texts(".box") is all / main / load / scan
        press 3
        expect texts("#flame") is This window has no bytes held.
        press 5
        press b
        expect texts(".box") is all / parse / load / main / print / main / scan / load / main
        press f
        type P
        expect texts(".found, #matched") is 90.0% matched / parse / print
        click .site with scan
        expect texts(".site-details .marked code, .site-details .line-label") is STAGE(scan, 80) / 10 temporary blocks

        open again
        expect texts("#graph [aria-pressed=true], .found") is Temporary / Bottom-up / All / parse / print
        expect texts(".site-details .marked code") is STAGE(scan, 80)
        press j
        expect texts("#window-name, .box") is batch 10 / all / print / main
        open page.html#window=batch+9&weight=bytes
        expect texts("#window-name, #weight [aria-pressed=true]") is batch 9 / Bytes

        open page.html#window=batch&zoom=9.x&site=none
        expect texts("#no-window-name"), shown("#window-name, #graph, #site-list").length, inSight(find("#no-window")) is batch / 0 / true
        click #first-window
        expect texts("#window-name"), shown("#no-window").length is convert / 0
        open page.html#weight=none&zoom=9.x&cause=7&order=none&site=none&advice=9&at=none
        expect texts("#window-name"), shown(".box").length, shown("#list-scope").length is convert / 6 / 0
        expect shown("#window .caveat").map(({id}) => id) is flame-caveat / site-caveat

        open page.html
        click .box with load
        open again
        expect inSight(find('.box[data-key="zoom"]', "load")) is true
        focus #search
        press Escape
        expect percent("load"), focused().id is 80 / search
        click .site with print
        open again
        expect inSight(find(".site.open", "print")), inSight(find(".site-details .marked")) is true / true
        focus .site-details .link
        press Enter
        expect focused().textContent, inSight(focused()) is print / true
        click #hover
        press ?
        press Escape
        expect texts(".box:not(.above)") is print / main
        press Escape
        expect texts(".box:not(.above)")[0] is all

        open page.html#table=1
        click #windows th button with window
        expect texts("#windows .name") is batch 9 / batch 10 / convert
        click #windows th button with ops
        expect texts("#windows .name") is batch 10 / batch 9 / convert

        expect getComputedStyle(document.body).backgroundColor is rgb(244, 245, 247)
        press t
        expect getComputedStyle(document.body).backgroundColor is rgb(13, 17, 23)

        width 390
        open page.html
        tap .site with parse
        expect document.documentElement.scrollWidth <= innerWidth, shown("#charts svg").length is true / 2
        tap #charts svg:last-child
        expect texts("#heap-legend th")[0].startsWith("After") is true
        tap #to-peak
        expect texts("#heap-legend th")[0], shown("#to-peak:disabled").length is At the peak / 1
STEPS
}

@test "page: one run, thousands of windows, no verdict and hostile names each get the page that fits" {
    allocdiff show after.dump --format html=show.html
    cp "$FIXTURES/waste/kinds.c" .
    compile kinds kinds.c
    record kinds.dump COUNTALLOC_STACKS=waste ./kinds duplicate grow oversized
    allocdiff show kinds.dump --format html=kinds.html
    record plain.dump COUNTALLOC_STACKS=1 "$BATS_FILE_TMPDIR/stages"
    allocdiff show plain.dump --format html=plain.html
    # shellcheck disable=SC2046 # the words hold no spaces
    record many.dump "$SCRIPT" $(seq 3000 | sed 's/.*/begin w& end w& 1/')
    allocdiff show many.dump --filter 'w*' --format html=many.html
    run -2 allocdiff ab --base "echo '<b>why</b>'; exit 3" --head true --format html=refusal.html
    record_hostile .
    run -1 allocdiff base.dump head.dump --format html=hostile.html
    record forks.dump COUNTALLOC_STACKS=live "$SCRIPT" fork begin job hold 3 100 end job 1 join begin job hold 2 100 end job 1 \
        begin twice alloc 1 50 end twice 1 begin twice alloc 1 70 end twice 1
    allocdiff show forks.dump --format html=forks.html
    highest=$(figure forks.dump job '.processes | max_by(.bytes).pid')
    read -r copy original < <(allocdiff show kinds.dump --format json | jq -r '.findings[] | select(.kind == "duplicate") | "\(.line) \(.original.line)"')
    browse dark <<STEPS
        open show.html
        expect getComputedStyle(document.body).backgroundColor is rgb(13, 17, 23)
        expect texts("#title, #window-name, #window-count, #figures dd") is ALLOCATIONS / 4 windows / all 3 windows / 104 / 1,705 / 0
        expect rows("#heaviest tbody").map((row) => row.replace(/ stages.c:[0-9]+/, "")) is parse 70 67.3% / scan 19 18.3% / print 15 14.4%
        expect texts(".box"), percent("print") is all / main / load / parse / scan / print / scan / 14
        expect shown("#legend, #width, [data-change], #heap, #advice, #missing").length is 0
        click #heaviest button with scan
        expect texts(".site-details .line-label"), inSight(focused()) is 19 allocations / true
        click #windows .name with convert
        expect texts("#charts .peak"), shown("#heaviest").length is peak 80 B / 0

        open kinds.html
        expect texts("#advice .kind, #window-name") is growth / duplicate / oversized / all 3 windows
        expect shown(".advice, #figures, #heaviest tr").every(inSight) is true
        click .advice summary with duplicate
        expect shown(".advice .marked").map((line) => line.firstChild.textContent), texts(".advice .line-label") is $copy / $original / the copy / the original
        expect new Set(shown(".advice .side-by-side > *").map(({offsetTop}) => offsetTop)).size is 1
        click .advice-windows button
        expect texts("#window-name, .found, .site.open .function"), inSight(focused()) is duplicate / duplicate / duplicate / true

        open plain.html
        expect texts("#weight :disabled"), shown("#heap, #advice").length is Held / Peak / Temporary / 0
        expect texts("#missing")[0].includes("--stacks=live") is true

        open many.html
        expect texts("#window-count, #window-name"), shown("#windows tbody tr").length, shown("#flame").length is 3,000 windows / all 3,000 windows / 80 / 0
        press /
        type W299
        expect texts("#window-count") is 11 of 3,000 windows
        press Enter
        press End
        expect texts("#window-name") is w2999

        open forks.html#window=job&weight=peak
        expect texts("#window-caveat")[0].split(". ")[0], texts("#charts .peak") is These figures are summed over 2 processes / peak 300 B
        expect texts("#heap-caveat, #flame-caveat").map((text) => text.includes("script (pid $highest)")) is true / true
        open forks.html#window=twice
        expect shown(".caveat").map(({id}) => id), texts("#heap-caveat")[0].includes("entry") is heap-caveat / true

        open refusal.html
        expect texts("#title"), shown("table").length is NO VERDICT / 0
        expect find("#output").textContent.trim() is | <b>why</b>

        open hostile.html
        expect document.title, document.scripts.length is REGRESSED: 1 of 1 window / 4
        expect texts("#window-name") is $HOSTILE_PLAIN
        expect texts(".box").at(-1), texts("#sites .function") is $HOSTILE_FUNCTION / $HOSTILE_FUNCTION
        expect find("#explanation").textContent.includes("</script></pre>") is true
STEPS
}

@test "page: it holds no source from outside the project, nor from a file that is newer than the program" {
    mkdir project && cd project
    cp "$FIXTURES/stages.c" ..
    cp "$FIXTURES/stages.c" .
    compile outside ../stages.c
    compile inside stages.c
    for program in inside outside; do record $program.dump COUNTALLOC_STACKS=1 ./$program; done
    has "$(allocdiff show inside.dump --format html)" 'STAGE(scan, 80)'
    lacks "$(allocdiff show outside.dump --format html)" 'STAGE(scan, 80)'
    touch -d tomorrow stages.c
    lacks "$(allocdiff show inside.dump --format html)" 'STAGE(scan, 80)'
}

commit() {
    git add . && git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm "$1"
}

# bats test_tags=slow
@test "page: a gate and a history show each change at its line, and links, searches and Back lead where they say" {
    mkdir project && cd project && git init -q .
    cp "$FIXTURES/page_lines.c" app.c
    commit base
    sed -i -e 's/malloc(10)/malloc(500)/' -e 's/light < 2/light < 5/' -e 's/^static void two_lines/\n&/' \
        -e 's|^    repeat(300, 24);|    repeat(1, 7);\n&|' -e 's/repeat(4, 32)/repeat(6, 32)/' -e '/repeat(9, 9)/d' app.c
    commit $'Edit <b>it</b>\n\nAllocdiff-Accept: hold1 +490 B +490 B held'
    edit=$(git rev-parse --short=12 HEAD)
    options=(--runs 1 --stacks=waste --build "gcc -w -g -fno-builtin -I$ROOT/shim -o app app.c")
    run -1 allocdiff git HEAD~1 "${options[@]}" --format text --format html=../page.html -- ./app
    accept_line=${lines[-1]}
    gcc -w -g -fno-builtin -I"$ROOT/shim" -o base "$FIXTURES/page_lines.c"
    gcc -w -g -fno-builtin -I"$ROOT/shim" -o head app.c
    run -1 allocdiff ab --runs 1 --gate waste --base ./base --head ./head --format html=../no_diff.html
    rm base head
    echo 'no C' >>app.c && commit Break
    run -1 allocdiff git HEAD~2..HEAD "${options[@]}" --format html=../history.html -- ./app
    mkdir ../suite && cd ../suite && git init -q .
    echo 'int size(void) { return 1; }' >size.c
    echo 'int main(void) { free(malloc(size())); return 0; }' >size_test.c
    commit base
    sed -i 's/return 1/return 2/; s/return 0/return !1/' size.c size_test.c
    run -1 allocdiff git HEAD --tests --runs 1 --build 'gcc -w -g -fno-builtin -include stdlib.h -o unit size.c size_test.c' \
        --format html=../held.html -- ./unit
    cd ..
    browse <<STEPS
        open held.html
        click #held summary
        expect texts("#held pre") is size_test.c

        open page.html
        expect texts("#subtitle")[0].split(": ")[1], texts("#total-change")[0].split(" (")[0] is waste (unused) / all windows: +354 allocs
        expect texts("#advice .kind"), texts(".cure").length, texts(".gist strong")[0].endsWith("accepted.") is unused / leak / 2 / true
        expect texts("#accepted") is accepted by commit $edit: hold1 +490 B +490 B held
        click #copy
        expect String(getSelection()).trim() is $accept_line

        open history.html
        expect texts("#commit-list .subject") is Edit <b>it</b>regressed / Breaknot judged
        expect shown(".step").map(({y1, y2}) => y2.baseVal.value < y1.baseVal.value), shown(".failure").length is true / true / 2
        click .column
        expect texts(".commit-cause .function")[0], focused().textContent.includes("+354 allocs") is two_lines / true
        open again
        expect inSight(find(".commit-cause")) is true
        open history.html#commit=0123
        expect texts("#commit-caveat") is This report has no commit 0123.

        open page.html#window=holds
        expect rows("#heap-legend").slice(1, 4) is hold1 10 500 +490 / hold9 90 90 / hold8 80 80
        expect rows("#heap-legend").slice(-2) is other sites 24 24 / held 454 944 +490
        expect texts("#sites .function")[0] is hold1
        click #heap-legend button with hold1
        expect texts(".site-details .marked code"), inSight(focused()) is HOLD(hold1, malloc(500)) / true

        open page.html#window=edited
        expect texts(".site .chosen") is 0 -9 / 6 +2 / 1 +1 / 300
        click .site with in base
        expect texts(".site-details .marked code, .site-details .line-label").map((text) => text.trim()) is repeat(9, 9); / 9 allocations, none in head

        open no_diff.html#window=edited
        expect texts(".site .chosen") is 0 -9 / 6 +2 / 1 +1 / 300
        expect texts(".advice-windows") is In case 1 +3, case 10 +3, case 100 +3 and 117 more

        open page.html#window=case+1
        click .site
        expect texts(".site-details .marked code, .site-details .line-label")[1] is 5 allocations (+3)
        expect texts(".site-details .marked code")[0].includes("light < 5") is true
        click .box with two_lines
        expect texts("#zoom-source .line-label") is 100 allocations / 5 allocations (+3)

        open page.html
        focus .advice-windows button with more
        press Enter
        expect focused().id, inSight(find("#windows [aria-selected=true]")), texts("#window-count") is windows / true / 120 of 122 windows
        expect (window.entries = history.length) > 0 is true
        press ArrowDown
        press ArrowDown
        press j
        expect history.length - entries is 0
        press /
        type holds
        expect texts("#list-scope") is Only the windows of two_lines are listed. The search finds 1 other. List all
        go back
        expect texts("#window-count"), shown("#list-scope").length is 122 windows / 0
        open page.html#order=-window
        press /
        type case 1
        press Enter
        expect texts("#window-name"), texts("#windows .name")[0] is case 1 / case 120

        width 390
        open page.html
        expect texts("#advice .line-label"), shown("#advice .marked code, #advice .line-label").map(isReadable) is changed here / true / true
        tap .advice summary with hold1
        open again
        expect inSight(find(".advice[open] summary", "hold1")) is true
STEPS
}
