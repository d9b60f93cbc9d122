"""Notes the tools and settings that a shared verifier downloads with, to tell later whether the agent changed them."""

from proctor_api.evidence.tests_not_run import NETWORK
from proctor_runner.sandbox.container import Container

_SETTINGS = {
    NETWORK: "/etc/hosts /etc/resolv.conf /etc/nsswitch.conf",
    "curl": "~/.curlrc",
    "wget": "~/.wgetrc /etc/wgetrc",
    "git": "~/.gitconfig /etc/gitconfig",
    "pip": "~/.config/pip/* ~/.pip/* /etc/pip.conf",
    "uv": "~/.config/uv/* /etc/uv/*",
    "npm": "~/.npmrc",
    "apt-get": "/etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*",
}
_PROGRAMS = "curl wget git pip pip3 uv uvx npm npx apt-get apk sh python python3 pytest tox jest mocha vitest bats"
_DESCRIBE = f"""
note() {{ tool=$1; shift; stat -L -c "$tool %n %i %s %Z" "$@" 2>/dev/null; }}
for HOME in /root /home/*; do {"; ".join(f"note {tool} {files}" for tool, files in _SETTINGS.items())}; done
for tool in {_PROGRAMS}; do files=; for folder; do files="$files $folder/$tool"; done; note $tool $files; done; true"""
_USUAL_PLACES = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


async def describe_tools(container: Container) -> set[str]:
    """A line for each file, which begins with its tool and differs once the file has been written to."""
    folders = dict.fromkeys([*container.image.env.get("PATH", "").split(":"), *_USUAL_PLACES])
    return set((await container.tool(_DESCRIBE, *filter(None, folders))).splitlines())


async def changed_tools(container: Container, before: set[str]) -> set[str]:
    return {line.partition(" ")[0] for line in before ^ await describe_tools(container)}
