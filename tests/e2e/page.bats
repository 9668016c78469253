# --format html, in headless Chromium. tests/fixtures/browser.py explains the steps.
load helpers
load ../fixtures/hostile

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    compile stages "$FIXTURES/stages.c"
    record before.dump COUNTALLOC_STACKS=1 ./stages
    record after.dump COUNTALLOC_STACKS=1 ./stages head
}

setup() {
    command -v chromium >/dev/null || skip "chromium is not installed"
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.dump . || return
}

# Chromium is slow to start, so each test has many steps.
browse() {
    python3 "$FIXTURES/browser.py" 3>&-
}

@test "page: a comparison has the verdict, sorts, zooms, searches, and counts bytes, in light and dark" {
    run -1 allocdiff before.dump after.dump --format html=page.html
    browse <<'STEPS'
        prefer light
        open page.html
        expect texts("h1") is REGRESSED 1 of 3 windows, 1 improved
        expect texts("tbody .bad td") is convert / 1 / 40 → 85  (+45) / 880 → 955  (+75) / regressed
        expect find("#details").textContent.includes("+60 allocs  +120 B  parse") is true

        expect texts(".box") is all / main / load / parse / scan / print
        expect ["parse", "scan", "print"].map(percent) is 70 / 10 / 20
        expect find(".box", "parse").title is parse: 10 → 70 allocations (+60)
        expect shown("[data-change]").map((box) => box.dataset.change) is +45 / +45 / +60 / +60 / -15
        expect ["parse", "print"].map((name) => getComputedStyle(find(".box", name)).backgroundImage.match(/\d+/g)).map(([red, , blue]) => +red > +blue) is true / false

        click .box with load
        expect texts(".box") is all / main / load / parse / scan
        expect percent("load") is 100
        press Tab
        press Enter
        expect texts(".box:not(.above)") is parse
        press Escape
        expect percent("load") is 80
        click .box with scan
        click #reset
        expect percent("scan") is 10

        click #search
        type P
        expect texts(".found") is parse / print
        expect texts("#matched") is 90.0% matched

        focus #weight
        press ArrowDown
        expect ["parse", "scan", "print"].map(percent) is 14 / 80 / 6
        expect find(".box", "print").title is print: 60 → 15 bytes (-45)
        press Tab
        press ArrowDown
        expect texts(".box") is all / main / load / parse / print

        click th with window
        expect texts("td:first-child") is batch 9 / batch 10 / convert
        click th with ops
        expect texts("td:first-child") is batch 10 / batch 9 / convert
        click th with allocs/op
        click th with allocs/op
        expect texts("td:first-child") is batch 10 / batch 9 / convert
        click th with bytes/op
        expect texts("td:first-child") is convert / batch 9 / batch 10
        click td with batch 10
        expect texts("h2, .box") is batch 10 / all / main / print

        expect getComputedStyle(document.body).backgroundColor is rgb(255, 255, 255)
        click #theme
        expect getComputedStyle(document.body).backgroundColor is rgb(13, 17, 23)
        prefer dark
        open page.html
        expect getComputedStyle(document.body).backgroundColor is rgb(13, 17, 23)
STEPS
}

@test "page: one run, no stacks, no verdict and hostile names each get the page that fits" {
    allocdiff show after.dump --filter convert --format html=show.html
    # shellcheck disable=SC2046 # the words hold no spaces
    record many.dump "$SCRIPT" $(seq 1200 | sed 's/.*/begin w& end w& 1/')
    allocdiff show many.dump --filter 'w*' --format html=many.html
    run -2 allocdiff ab --base "echo '<b>why</b>'; exit 3" --head true --format html=refusal.html
    record_hostile .
    run -1 allocdiff base.dump head.dump --format html=hostile.html
    browse <<STEPS
        open show.html
        expect texts("#title, .box") is ALLOCATIONS / all / main / load / parse / scan / print
        expect find(".box", "parse").title is parse: 70 allocations
        expect shown("#legend, #width, [data-change]").length is 0

        open many.html
        expect shown("tbody tr").length, shown("#no-stacks").length, shown("#flame").length is 1000 / 1 / 0
        expect texts("#more") is 200 more windows: sort or filter to reach them.
        click #window-filter
        type w999
        expect texts("td:first-child") is w999

        open refusal.html
        expect texts("#title"), shown("table").length is NO VERDICT / 0
        expect find("#output").textContent.trim() is | <b>why</b>

        open hostile.html
        expect document.title, document.scripts.length is REGRESSED: 1 of 1 window / 2
        expect texts("td:first-child, h2") is $HOSTILE_PLAIN / $HOSTILE_PLAIN
        expect texts(".box").at(-1) is $HOSTILE_FUNCTION
        expect find("#details").textContent.includes("</script></pre>") is true
STEPS
}
