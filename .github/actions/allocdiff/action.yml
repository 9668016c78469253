name: allocdiff
description: >-
  Fails the job if a program allocates more than it did at the merge base. Needs Linux, and a checkout with
  `fetch-depth: 0`. The comment needs `pull-requests: write`.

inputs:
  command:
    description: The program to measure, with its arguments. Quotes group words; nothing is expanded.
    required: true
  build:
    description: The shell command that builds each tree. Ignored files are not there, as in a fresh clone.
    default: ""
  tests:
    description: >-
      `true` judges each test by itself. For a framework that allocdiff does not know, give globs for the functions
      that are its tests, such as `test_*`.
    default: "false"
  test-files:
    description: >-
      Git pathspecs for the files that hold the tests, such as `spec/ '*.expected'`. With `tests`, these files are
      held as the base has them. By default they are guessed from their names. Split as `command` is.
    default: ""
  gate:
    description: >-
      What fails the job. `waste` suits a required check on a whole suite: it fails for new leaks, new waste and
      large rises. By default any rise fails. A list such as `allocs,bytes` picks the axes.
    default: ""
  base:
    description: >-
      The revision whose merge base is compared. By default it is the pull request's target, the merge queue's base,
      the commit before the push, or else the default branch. Where that leaves nothing to compare, as on a tag or a
      schedule, the latest change is compared with its parent. A range such as `HEAD~30..HEAD` judges each commit.
    default: ""
  runs:
    description: Measured runs of each side. Time is judged from 3 runs up. The default is allocdiff's own.
    default: ""
  flags:
    description: More flags for `allocdiff git`, such as `--alloc-threshold 1`. Split as `command` is.
    default: ""
  working-directory:
    description: The folder of the repository in which to build and run.
    default: .
  cache:
    description: Whether to keep the build of allocdiff in the repository's cache, `true` or `false`.
    default: "true"
  comment:
    description: Whether to keep one comment on the pull request up to date, `true` or `false`.
    default: "true"
  comment-key:
    description: >-
      Which comment to update. By default each workflow, job and matrix entry has its own; set this where one job
      uses the action twice.
    default: ""
  token:
    description: The token for the comment. One that may not write, such as a fork's, is no failure.
    default: ${{ github.token }}

outputs:
  status:
    description: 0 for no regression, 1 for a regression, 2 for no verdict.
    value: ${{ steps.gate.outputs.status }}
  reports:
    description: >-
      The folder that holds report.md, report.json, report.xml (JUnit), report.html and, except for a range,
      report.sarif.
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    # Nothing that goes wrong with the cache fails the job. The gate builds what is missing, and reports a failure.
    - id: tool
      if: inputs.cache == 'true'
      continue-on-error: true
      shell: bash
      run: '"$GITHUB_ACTION_PATH/tool" outputs'
    - id: restore
      if: steps.tool.outcome == 'success'
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.tool.outputs.key }}
        path: ${{ steps.tool.outputs.folder }}
    - id: build
      if: steps.restore.outcome == 'success' && steps.restore.outputs.cache-hit != 'true'
      continue-on-error: true
      shell: bash
      run: '"$GITHUB_ACTION_PATH/tool" build'
    # The build is saved before the code being measured can touch it, and whether or not the gate then passes.
    - if: steps.build.outcome == 'success'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.tool.outputs.key }}
        path: ${{ steps.tool.outputs.folder }}

    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/gate"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_TESTS: ${{ inputs.tests }}
        INPUT_TEST_FILES: ${{ inputs.test-files }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_FLAGS: ${{ inputs.flags }}
        EVENT_BASE: ${{ github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}

    # This is a step of its own, so that the token is not in the environment of the code being measured.
    - if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/comment"'
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        MATRIX: ${{ toJSON(matrix) }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        REPORTS: ${{ steps.gate.outputs.reports }}
