# Holds each pull request's agent to the nightly baseline of examples/gitops/nightly.
# Copy it to .github/workflows/ in the agent's repository. docs/guard-an-agent.md says what it needs.
name: Benchmark the agent
"on": pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: proctor-${{ github.event.pull_request.number }}
  cancel-in-progress: true

# Values reach the scripts only as variables, so none is ever read as shell code.
env:
  NAMESPACE: proctor
  SCHEDULE: nightly # its series has the same name
  VARIANT: acme-agent
  BUDGET_USD: "50"
  IMAGE: registry.example.com/acme/agent:pr-${{ github.event.pull_request.number }}
  RUN: pr-${{ github.run_id }}-${{ github.run_attempt }}

jobs:
  benchmark:
    # A fork's code must not get the cluster or the budget.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 240
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install Proctor
        env:
          SOURCE: ${{ vars.PROCTOR_SOURCE }}
          CLUSTER: ${{ secrets.PROCTOR_KUBECONFIG }}
        run: |
          pipx run uv tool install "$SOURCE"
          (umask 077 && printenv CLUSTER >"$RUNNER_TEMP/kubeconfig")
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"

      - name: Build the agent
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          printenv REGISTRY_PASSWORD | docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin
          docker build --provenance=false --tag "$IMAGE" .
          docker push "$IMAGE"

      # A copy of the nightly variant gets the new image, so that the nightly one stays as it is.
      - name: Run it against the baseline
        id: run
        run: |
          kubectl -n "$NAMESPACE" get agentvariant "$VARIANT" -o json |
            jq '{apiVersion, kind, metadata: {name: env.RUN}, spec} | .spec.agent.image = env.IMAGE' |
            proctor -n "$NAMESPACE" run -f - --variant "$RUN" --name "$RUN" \
              --from "$SCHEDULE" --against "$SCHEDULE:$VARIANT" \
              --budget "$BUDGET_USD" --wait --timeout 3h --stall-timeout 5m

      - name: Summarize
        id: summary
        if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
        run: |
          if proctor -n "$NAMESPACE" results "$RUN" -o summary >"$RUNNER_TEMP/summary.md"; then
            proctor -n "$NAMESPACE" results "$RUN" -o junit >"$RUNNER_TEMP/junit.xml"
          else
            echo "The benchmark has no result. The job's log says why." >"$RUNNER_TEMP/summary.md"
          fi
          cat "$RUNNER_TEMP/summary.md" >>"$GITHUB_STEP_SUMMARY"

      - name: Post the summary
        if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/summary.md"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: ${{ runner.temp }}/junit.xml
          if-no-files-found: ignore

      # This stops a run that still spends. Its evidence stays in the store, for `proctor report` and for reuse.
      - name: Clean up
        if: ${{ always() && steps.run.outcome != 'skipped' }}
        run: kubectl -n "$NAMESPACE" delete evalrun,agentvariant "$RUN" --ignore-not-found
