"""What common tools print, and how scripts call them, as signs of how far a verifier got."""

import re


def _any_of(*patterns: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE | flags)


COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
REPORTED = _any_of(r'"(passed|failed)"\s*:\s*[1-9]', r"<failure\b", r"<testcase\b[^>]*/>")
TESTED = _any_of(
    r"\b[1-9]\d* (passed|failed|passing|failing)\b(?! to\b)",
    r"^PASS(ED)?\b|^FAILED \S+::|^(ok|FAIL)\s+\S+\s+[\d.]+s$|^FAIL\s+\S+\.[jt]sx?\b",
    r"^\s*--- (PASS|FAIL)",
    r"^(not )?ok \d",
    r"^Ran [1-9]\d* tests?\b",
    r"^running [1-9]\d* tests?$",
    r"^collected [1-9]\d* items?$",
    r"Tests run: [1-9]",
    r"\b[1-9]\d* (examples|runs|tests)(, \d+ assertions)?, \d+ failures?",
    r"AssertionError",
)
BEGUN = _any_of(r"= test session starts =", r"\berrors? during collection\b", r"^ImportError while loading conftest")
BROKEN_CODE = _any_of(
    r"^(E +)?(Syntax|Indentation|Tab|Name)Error\b",
    r"^\S+\.(c|cc|cpp|h|hpp|java):\d+(:\d+)?: error\b",
    r"^error\[E\d+\]|\[build failed\]|\berror TS\d+|COMPILATION ERROR",
)
FETCH_FAILED = _any_of(
    r"curl: \((5|6|7|16|18|22|28|35|52|55|56|60|77|92)\)",
    r"^wget: (unable to resolve|bad address|can't connect|server returned error|download timed out)",
    r"^(Connecting to .* failed: |Unable to establish SSL connection)|\bERROR [45]\d\d: ",
    r"^fatal: (unable to access|unable to look up|unable to connect|early EOF)|^error: RPC failed",
    r"^(E|W): (Failed to fetch|Unable to fetch)|^E: The repository .* Release file|^E: Release file for ",
    r"Failed to download metadata for repo|unable to access index for repository|\berror NU1301\b",
    r"Unable to download data from|^Could not reach host|Could not (GET|HEAD) 'http",
    r"^error: externally-managed-environment|\bpip\._vendor\.urllib3\.exceptions\.",
    r"^ERROR: .*(temporary error|network error|DNS lookup error)|^WARNING: (fetching|updating and opening) http",
    r"\bfailed to (download|fetch)\b.*https?://|Failed to download `|Request failed after \d+ retries",
    r"error sending request for url|\bdns error\b",
    r"after connection broken by|Max retries exceeded with url|ReadTimeoutError",
    r"Could not fetch URL|HTTP error [45]\d\d",
    r"Could(n't| not) resolve (host|proxy)|Name or service not known",
    r"Temporary failure (in name resolution|resolving)",
    r"\b(EAI_AGAIN|ENOTFOUND)\b|^npm (ERR!|error) (network|code (ETIMEDOUT|ECONN\w+|E5\d\d|E429|E403))",
    r"dial tcp\b|Could not transfer artifact|UnknownHostException|CondaHTTPError|<urlopen error",
    flags=re.IGNORECASE,
)
# A check of the agent's own server fails in the same words as a download by one of these.
ANY_CLIENT = _any_of(
    r"curl: \(|^wget: |^Connecting to |^Unable to establish SSL|\bERROR [45]\d\d: |dial tcp\b|<urlopen error",
    r"\bHTTP Error [45]\d\d|^(requests|urllib3|socket)\.|^Error: getaddrinfo",
)
# The index answered, but has no such package.
UNAVAILABLE = _any_of(
    r"^(?:ERROR: No matching distribution found for|E: Unable to locate package) ([\w.+-]+)",
    r"No solution found when resolving tool dependencies",
)
# The tool goes on after these, and says so if it then gives up.
WARNING = re.compile(r"^(W:|WARN|warning:|npm warn)|Temporary failure resolving", re.IGNORECASE)
GAVE_UP = _any_of(
    r"^E: (Unable to locate package|Package .* has no installation candidate)",
    r"^ERROR: (Could not find a version|No matching distribution|unable to select packages)",
)
# Lines that go on about a failure, and are no check's verdict.
AFTERMATH = _any_of(
    r"^(Caused by:|[├╰│]|(hint|help|note):|npm (ERR!|error)|\[(notice|ERROR|INFO)\]|E: |\+ |(tar|gzip|unzip): )",
    r"\b(download|install(ation)?\b|fetch|clon|set ?up|network|curl|secure connection|how to fix)",
    r"^(at \S+\(|[>*] |info |BUILD FAILED|Failed to restore|Execution halted)",
    r"^\W*(\w+ ){0,2}(done|finished|completed?|did not pass)\W*$",
    r"^FAIL$|\btests? failed|\bexit (code|status)|\breward\b|^Giving up|^Retrying",
    flags=re.IGNORECASE,
)
# A shell that was piped an error page in place of an installer.
NO_INSTALLER = re.compile(r"^(ba)?sh: (line )?\d+: ([Ss]yntax error|.* not found$)")
LEFT_BY_AGENT = re.compile(r"^E: (Could not get lock|dpkg was interrupted)", re.MULTILINE)
LASTING = re.compile(r"certificate|externally-managed|Release file|\b(40[0-7]|410)\b(?!\s*[kM]?B)", re.IGNORECASE)
HOST = re.compile(
    r"""(?:://(?:[^/@\s]*@)?|\b(?:host|proxy)[:=] ?|\b(?:to|resolving|address|lookup|ENOTFOUND|EAI_AGAIN) )['"‘]?"""  # noqa: RUF001
    r"(localhost\b|[a-z0-9][-a-z0-9]*(?:\.[-a-z0-9]+)+)",
    re.IGNORECASE,
)
# A server on loopback, or with a name that has no dot, is the agent's or the task's own.
OWN_SERVER = _any_of(
    r"\blocalhost\b|\b127\.\d+\.\d+\.\d+\b(?!:53\b)|\b0\.0\.0\.0\b|\[::1\](?!:53\b)",
    r"(resolve host: |connect to |host='|lookup )[\w-]+('| port| on |: |$)|https?://[\w-]+[:/]",
    r"unrecognized import path",
)
PRIVATE_HOST = re.compile(r"(10|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+)+|.*\.(local|internal|lan|test)")
MISSING = _any_of(
    r"(?:^|: )([\w.+-]+): (?:command )?not found$",
    r"No module named '?(\w+)",
    r"(?:Failed to spawn: `|^(?:/usr/bin/)?env: \W)([\w.+-]+)",
    r"unrecognized arguments: --(\w+)",
    r'(?:^bundler: command not found: |^error Command "|there is no package called .)([\w.+-]+)',
    r"Cannot find module '([@\w][^']*)'",
)
MISSING_FILE = _any_of(
    r"^(?:\S*sh|\S+: line \d+|\S+: \d+): (?:\S+: )?(\S*/\S+): (?:No such file or directory|not found)$",
    r"(?:can't open file '|: cannot open |: Can't open )([^'\s:]+)",
)
PLACE_OF_TOOLS = re.compile(r"^/(tmp|opt)/|/\.(local|cargo|nvm|bun)/|/bin/(activate|env)$|(_modules/\.|vendor/)bin/")
TEST_TOOLS = frozenset({"uv", "uvx", "pytest", "tox", "jest", "mocha", "vitest", "bats", "rspec", "testthat", "ctrf"})
# A task may ask the agent to install one of these, so it is the verifier's only where it starts the tests.
STARTS_TESTS = re.compile(
    r"\b(python3?|node|go|cargo|npm|mvn|gradle) +(?:-m (?:pytest|unittest)\b|/tests/|test\b(?!\S))"
)
TESTS_MISSING = _any_of(
    r"^ERROR: file or directory not found: /tests\b|^\S*python\S*: can't open file '/tests/",
    r"^\S*sh: (line \d+: |\d+: )?/tests/\S+\.(sh|py): (No such file or directory|not found|Permission denied)$",
)
DOWNLOADS = re.compile(
    r"\b(curl|wget|uvx|npx|pipx|urlopen|urlretrieve|from_pretrained)\b|\bgit\b.* (clone|fetch|pull|submodule)\b"
    r"|\b(apt|apt-get|apk|dnf|yum|pip3?|uv|npm|yarn|pnpm|gem|bundle|conda|mamba|cargo|go|poetry|playwright)\b"
    r".* (install|add|ci|sync|get|download|update)\b|\bcomposer (install|require)\b|\binstall\.packages\("
)
# These fetch what the project asks for, which the agent decides.
BUILDS = re.compile(r"\b(go|cargo|mvnw?|gradlew?|uv|tox|npm|yarn|pnpm|make|dotnet)\b")
INSTALLS_PROJECT = _any_of(
    r"""\bpip3? install\b.* (-e |-r (?!/tests/)|["']?(\.|/app)(?![\w/]))""",
    r"\b(npm|yarn|pnpm|bundle|poetry|uv) (install|ci|sync)( +-\S+)* *($|[;&|>]|2>)",
)
KEEPS_DOWNLOAD = re.compile(r"\| *(ba)?sh\b| -\w*[oO] *(?!/dev/null)[^\s-]|\bclone\b")
