"""Finds the cluster, the credentials and the namespace as kubectl would."""

import os
from dataclasses import dataclass
from pathlib import Path

import yaml
from kubernetes import client, config

from proctor_api.clients import kube_login
from proctor_api.errors import ProctorError
from proctor_cli.cluster.target import Target, running_local_cluster

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Access:
    configuration: client.Configuration
    namespace: str
    # These two lead kubectl and Helm to the same cluster. A Pod has neither.
    context: str = ""
    files: str = ""  # as in KUBECONFIG


def load(target: Target) -> Access:
    if files := _files(target):
        return _from_files(files, target)
    if local := running_local_cluster():
        access = _from_files([local.kubeconfig], target)
        access.configuration.proxy = None
        return access
    if os.environ.get("KUBERNETES_SERVICE_HOST") and _POD_NAMESPACE.exists() and not target.context:
        return Access(kube_login.in_cluster(), target.namespace or _POD_NAMESPACE.read_text().strip())
    raise ProctorError("No cluster is set. Set KUBECONFIG, give --kubeconfig, or start one here with `proctor up`.")


def kubectl_options(target: Target) -> list[str]:
    """Those that lead kubectl to the cluster that `load` finds."""
    local = None if _files(target) else running_local_cluster()
    file = local.kubeconfig if local else target.kubeconfig and Path(target.kubeconfig).expanduser()
    return [f"--{name}={value}" for name, value in (("kubeconfig", file), ("context", target.context)) if value]


def _files(target: Target) -> list[Path]:
    named = [target.kubeconfig] if target.kubeconfig else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(name).expanduser() for name in named if name]
    found = [path for path in paths or [Path.home() / ".kube/config"] if path.exists()]
    if paths and not found:
        raise ProctorError(
            f"{paths[0]} does not exist. Correct {'--kubeconfig' if target.kubeconfig else 'KUBECONFIG'}."
        )
    return found


def _from_files(files: list[Path], target: Target) -> Access:
    where = os.pathsep.join(map(str, files))
    configuration = client.Configuration()
    try:
        documents = {file: document for file in files if (document := yaml.safe_load(file.read_bytes()))}
        # Of several files kubectl obeys the first, and the Python client the last.
        current = next(filter(None, (document.get("current-context") for document in documents.values())), None)
        contexts = {
            entry["name"]: entry["context"]
            for document in reversed(documents.values())
            for entry in document.get("contexts") or ()
        }
        name = target.context or current
        if name not in contexts:
            cause = f'has no context "{name}"' if name else "has no current context"
            remedy = f"Give --context, with one of: {', '.join(contexts)}" if contexts else "Add your cluster to it"
            raise ProctorError(f"{where} {cause}. {remedy}.")
        with kube_login.plugin_failures_raised():
            paths = os.pathsep.join(map(str, documents))
            config.load_kube_config(paths, name, configuration, persist_config=False)  # type: ignore[no-untyped-call]
        return Access(configuration, target.namespace or contexts[name].get("namespace") or "default", str(name), paths)
    except yaml.YAMLError:  # its text would quote the file, and so perhaps a token
        raise ProctorError(f"{where} is not valid YAML. `kubectl config view` tells where.") from None
    except (config.ConfigException, OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ProctorError(f"{where} cannot be used as a kubeconfig: {error}. Check it with kubectl.") from None
