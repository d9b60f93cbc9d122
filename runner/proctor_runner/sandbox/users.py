"""Resolves `user[:group]` against an image's account files, as Docker does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class User:
    uid: int
    gid: int
    groups: tuple[int, ...] = ()
    home: str = "/"


ROOT = User(0, 0, (0,), "/root")


class UnknownUserError(LookupError):
    pass


def _rows(text: str, width: int) -> list[list[str]]:
    rows = (line.split(":") for line in text.splitlines())
    return [row for row in rows if len(row) >= width and row[2].isdecimal()]


def resolve_user(name: str | int, passwd: str, group: str) -> User:
    user_name, _, group_name = str(name).partition(":")
    user_name = user_name or "0"
    groups = _rows(group, 4)
    account = next((row for row in _rows(passwd, 6) if user_name in (row[0], row[2]) and row[3].isdecimal()), None)
    if account:
        uid, gid, home = int(account[2]), int(account[3]), account[5]
    elif user_name.isdecimal() or user_name == "root":
        uid, gid, home = int(user_name.replace("root", "0")), 0, "/"
    else:
        raise UnknownUserError(f"The image has no user {user_name!r}. Add it, or name a user that it has.")

    if not group_name:
        memberships = [int(row[2]) for row in groups if account and account[0] in row[3].split(",")]
        return User(uid, gid, tuple(dict.fromkeys([gid, *memberships])), home)
    number = next((row[2] for row in groups if row[0] == group_name), group_name)
    if not number.isdecimal():
        raise UnknownUserError(f"The image has no group {group_name!r}. Add it, or name a group that it has.")
    return User(uid, int(number), (int(number),), home)
