
# A fresh copy that cannot take the tests, or run them, is no fault of the agent's, so it leaves no reward.
git -c safe.directory='*' apply --whitespace=nowarn "$tests/tests.patch" ||
  { echo "tests.patch does not apply. The image must have git, and the task's commit in $PWD." && exit 1; }
bash "$tests/command.sh" --look || { echo "The image lacks bash or the program that command.sh runs." && exit 1; }
