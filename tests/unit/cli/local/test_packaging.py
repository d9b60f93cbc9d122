import subprocess
import sys
import zipfile

from proctor_cli.local import release, source
from proctor_cli.local.images import builder


def test_an_installed_wheel_has_the_chart_and_builds_the_same_image(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(build, cwd=source.ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    script = (
        "import pathlib, sys; from proctor_cli.local import source;"
        "source.copy_build_context(pathlib.Path(sys.argv[1])); print(source.CHART)"
    )
    chart = subprocess.check_output([sys.executable, "-c", script, tmp_path / "from-wheel"], cwd=site, text=True)
    source.copy_build_context(tmp_path / "from-checkout")

    assert chart.strip() == str(site / "proctor_bundle/charts/proctor")
    assert (site / "proctor_bundle/charts/proctor/definitions/evalruns.yaml").is_file()
    assert builder.content_tag(tmp_path / "from-wheel") == builder.content_tag(tmp_path / "from-checkout")


def test_the_image_runs_the_versions_that_the_tests_run():
    def pins(name):
        return {line.split()[0] for line in (source.ROOT / "requirements" / name).read_text().splitlines()}

    assert pins("image.txt") | pins("build.txt") < pins("dev.txt")


def test_the_command_starts_without_its_heavy_imports():
    script = "import sys, proctor_cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"boto3", "harbor", "kubernetes", "numpy", "pydantic", "rattler"}.isdisjoint(loaded)


def test_a_releases_values_merge_as_helms_do():
    base = {"store": {"bucket": "a", "region": "r"}, "imageRewrites": [1]}
    changes = {"store": {"bucket": "b"}, "imageRewrites": [2]}
    assert release.merged(base, changes) == {"store": {"bucket": "b", "region": "r"}, "imageRewrites": [2]}
