"""The image, set-up and test command of a package in JavaScript or TypeScript."""

import re

from proctor_api.reading.loose_json import Json, object_at, parse_object, text_at
from proctor_cli.authoring import runners, task_files
from proctor_cli.authoring.mining.toolchain import Toolchain, Tree

_USUAL_NODE = 22
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides")
_LOCKS = ("pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json")
# A dependency may need the package itself, and a later release of that in node_modules would hold the solution.
_UNLOCKED = 'install --no-package-lock --before="$(git log -1 --format=%cI)"'
_BY_DEPENDENCY = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava", "tap": "tap"}
_PREPARES = re.compile(r"(tsc(?!.*--noEmit)|babel|rollup|tsup|tsdown|esbuild|unbuild|swc|vite build|cd|export)\b")
# They stop at the first failure, never stop, or do work that the grading does not need.
_NEEDLESS = re.compile(r" --(bail|coverage|typecheck|watch(All)?)(?= |$)")


def toolchain(tree: Tree) -> Toolchain | None:
    if not (package := parse_object(tree.text("package.json").encode())):
        return None
    members = (
        sorted(path for path in tree.files if path.endswith("/package.json")) if _has_members(tree, package) else []
    )
    manifests = [package, *(parse_object(tree.text(path).encode()) for path in members)]
    # A release changes the package's own version in the lock, and nothing that is installed.
    locks = [tree.text(name).replace(f'"version": "{text_at(package, "version")}"', "", 2) for name in _LOCKS]
    dependencies = [[[object_at(each, kind) for kind in _DEPENDENCIES] for each in manifests], members, locks]
    return Toolchain(f"node:{_node(tree, package)}", _setup(tree, package), _test(tree, package), dependencies)


def _has_members(tree: Tree, package: Json) -> bool:
    return "workspaces" in package or "pnpm-workspace.yaml" in tree.files


def _node(tree: Tree, package: Json) -> int:
    if pinned := re.match(r"v?(\d+)", tree.text(".nvmrc") or tree.text(".node-version")):
        return int(pinned[1])
    least = re.search(r"\d+", text_at(package, "engines", "node"))
    return max(_USUAL_NODE, int(least[0]) if least else 0)


def _setup(tree: Tree, package: Json) -> str:
    if "pnpm-lock.yaml" in tree.files:
        stated = re.match(r"pnpm@(\d+)", text_at(package, "packageManager"))
        old_lock = re.match(r"lockfileVersion: '?([56])", tree.text("pnpm-lock.yaml"))
        major = stated[1] if stated else int(old_lock[1]) + 2 if old_lock else 10
        return f"npm install --global pnpm@{major} && pnpm install --frozen-lockfile"
    if "yarn.lock" in tree.files:
        is_classic = ".yarnrc.yml" not in tree.files
        classic = "yarn install --frozen-lockfile --ignore-engines"
        return classic if is_classic else "YARN_NODE_LINKER=node-modules corepack yarn install"
    return f"npm {_UNLOCKED if tree.files.isdisjoint(_LOCKS) else 'ci'} --no-audit --no-fund"


def _test(tree: Tree, package: Json) -> str:
    """Only the steps of `npm test` that prepare or test. A linter's complaint is no failed test."""
    scripts = task_files.package_scripts(tree.text("package.json"))
    steps = [
        step for name in ("pretest", "test") if name in scripts for step in runners.steps_of(scripts[name], scripts)
    ]
    tests = [step for step in steps if runners.runners_in(step) and " typecheck" not in step]
    if not tests:
        installed = object_at(package, "devDependencies")
        tests = [command for name, command in _BY_DEPENDENCY.items() if name in installed][:1]
        steps += tests
    if not tests:
        return "npm test" if "test" in scripts else "node --test"
    # Each step runs, whether or not the one before it failed.
    commands = " || true; ".join(_NEEDLESS.sub("", step) for step in steps if step in tests or _PREPARES.match(step))
    return f'PATH="$PWD/node_modules/.bin:$PATH"; {commands}'
