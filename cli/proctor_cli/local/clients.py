"""kubectl and helm, aimed at one local cluster and kept out of the user's home folder."""

import os
import shlex
from collections.abc import Mapping

from proctor_cli.local import bucket, programs, shell
from proctor_cli.local.instance import Instance


def environment(instance: Instance) -> dict[str, str]:
    no_proxy = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), instance.address)))
    return {
        "KUBECONFIG": str(instance.kubeconfig),
        "KUBECACHEDIR": f"{instance.run}/client-cache",
        "NO_PROXY": no_proxy,
        "no_proxy": no_proxy,
    }


def kubectl(instance: Instance, *argv: shell.Argument, stdin: str = "", check: bool = True) -> str:
    env = {**environment(instance), "PATH": programs.path_with(instance.kubernetes), "KUBERC": "off"}
    return shell.run("kubectl", *argv, stdin=stdin, env=env, check=check)


def helm(instance: Instance, *argv: shell.Argument, stdin: str = "", check: bool = True) -> str:
    # HELM_KUBEAPISERVER and the like, set for another cluster, would win over the kubeconfig.
    env = {name: "" for name in os.environ if name.startswith("HELM_")}
    env |= {f"HELM_{kind}_HOME": f"{instance.run}/helm" for kind in ("CACHE", "CONFIG", "DATA")}
    return shell.run(
        "helm", *argv, stdin=stdin, env={**env, **environment(instance), "PATH": programs.PATH}, check=check
    )


def shell_environment(instance: Instance) -> dict[str, str]:
    """What a user's shell needs for kubectl, helm and the store."""
    store = bucket.of(instance)
    return {**environment(instance), **store.settings.to_env(), **store.credentials_env}


def write_env_file(instance: Instance) -> None:
    links = instance.run / "bin"
    links.mkdir(exist_ok=True)
    for name, folder in (("kubectl", programs.kubernetes_folder(instance.kubernetes)), ("helm", programs.CONDA)):
        (links / name).unlink(missing_ok=True)
        (links / name).symlink_to(folder / "bin" / name)
    (instance.run / "env").write_text(_exports(shell_environment(instance)) + f'export PATH="{links}:$PATH"\n')


def _exports(variables: Mapping[str, str]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
