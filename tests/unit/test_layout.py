"""What import-linter cannot hold of the layout."""

from tests.support.paths import ROOT

PACKAGES = {package.parent.name: package for package in ROOT.glob("*/proctor_*")}


def test_no_folder_is_crowded():
    folders = [file.parent for package in PACKAGES.values() for file in package.rglob("__init__.py")]
    sizes = {folder: len([*folder.glob("[a-z]*.py")]) for folder in folders if folder.name != "commands"}
    assert sizes
    assert {folder: size for folder, size in sizes.items() if size > 18} == {}


def test_the_unit_tests_mirror_the_folders():
    mirrored = {
        package / file.parent.relative_to(ROOT / "tests/unit" / name)
        for name, package in PACKAGES.items()
        for file in (ROOT / "tests/unit" / name).rglob("test_*.py")
    }
    assert mirrored
    assert [folder for folder in mirrored if not folder.is_dir()] == []
