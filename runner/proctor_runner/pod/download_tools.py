"""Notes the tools and settings that a shared verifier downloads with, to tell later whether the agent changed them."""

from proctor_api.evidence.tests_not_run import NETWORK
from proctor_runner.sandbox.container import Container

_SETTINGS = {
    NETWORK: "/etc/hosts /etc/resolv.conf /etc/nsswitch.conf",
    "curl": "~/.curlrc",
    "wget": "~/.wgetrc /etc/wgetrc",
    "pip": "~/.config/pip/* ~/.pip/* /etc/pip.conf",
    "uv": "~/.config/uv/uv.toml /etc/uv/uv.toml",
    "npm": "~/.npmrc",
    "apt-get": "/etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*",
}
_PROGRAMS = (
    "curl wget git pip pip3 uv uvx npm npx apt-get apk sh python python3 node go cargo mvn gradle "
    "pytest tox jest mocha vitest bats rspec"
)
# Agents give git their name all the time, so only what steers its downloads counts.
_DESCRIBE = f"""
note() {{ label=$1; shift; stat -L -c "$label %n %i %s %Z" "$@" 2>/dev/null; }}
for HOME in /root /home/*; do
    {"; ".join(f"note 'settings {tool}' {files}" for tool, files in _SETTINGS.items())}
    for file in ~/.gitconfig /etc/gitconfig; do
        [ -f "$file" ] && head -c 65536 "$file" | grep -iE 'proxy|insteadof|ssl' | sed 's/^/settings git /'
    done
done
for tool in {_PROGRAMS}; do files=; for folder; do files="$files $folder/$tool"; done; note "program $tool" $files; done
true"""
_USUAL_PLACES = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


async def describe_tools(container: Container) -> set[str]:
    """A line for each file, which differs once the file has been written to."""
    folders = dict.fromkeys([*container.image.env.get("PATH", "").split(":"), *_USUAL_PLACES])
    return set((await container.tool(_DESCRIBE, *filter(None, folders))).splitlines())


async def changed_tools(container: Container, before: set[str]) -> set[tuple[str, str]]:
    """Each is `program` or `settings`, and the tool."""
    lines = (line.split() for line in before ^ await describe_tools(container))
    return {(words[0], words[1]) for words in lines if words[1:]}
