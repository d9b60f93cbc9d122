"""The shell and awk that tasks carry. They need neither Python nor git in the image."""

from importlib.resources import files


def script(*names: str) -> str:
    """The named files, one after another."""
    return "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
