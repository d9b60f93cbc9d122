"""What Argo CD makes of a resource."""

from lupa import lua51

from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples/gitops"


def argo_health(resource):
    """Runs the shipped check in Lua 5.1, with less than Argo CD allows: no library at all."""
    lua = lua51.LuaRuntime()
    check = lua.eval("function(script, obj) return setfenv(assert(loadstring(script)), {obj=obj, ipairs=ipairs})() end")
    return check((EXAMPLES / "argocd/health.lua").read_text(), lua.table_from(resource, recursive=True))["status"]
