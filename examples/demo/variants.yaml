apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: oracle
spec:
  agent: {name: oracle}
---
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: nop
spec:
  agent: {name: nop}
---
# Picks a one-liner by a word of the instruction. Three are right, two are wrong, and for one task it has none.
apiVersion: evals.proctor.dev/v1alpha1
kind: AgentVariant
metadata:
  name: hasty
spec:
  agent:
    name: command
    command: |
      case $(cat) in
        *slugify*) sed -i 's/tr -c /tr -cs /' text.sh ;;
        *clamp*) echo 'clamp() { echo $(($1 < $2 ? $2 : $1)); }' >>text.sh ;;
        *ERROR*) grep -c '^[0-9:]* ERROR' server.log >count.txt ;;
        *score*) sort -t, -k2,2r scores.csv >sorted.csv ;;
        *columns*) . ./defaults.sh && echo $((PAGE_WIDTH - 2 * MARGIN)) >/logs/agent/answer.txt ;;
        *) echo "I do not know how to do that." >&2 && exit 1 ;;
      esac
