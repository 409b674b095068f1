"""Keeps git from running the programs of a repository that came with someone else's session."""

import os
import re
from pathlib import Path

from kbest_tui.git.command import ask
from kbest_tui.model.errors import KbestError

# What `git init`, `git clone` and everyday use write. Any other setting might name a program.
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|safecrlf|sparsecheckout|sparsecheckoutcone)"
    r"|extensions\.(objectformat|refstorage|worktreeconfig)|user\.(name|email)|branch\..*|pull\..*|push\..*"
    r"|remote\..*\.(url|pushurl|fetch|gh-resolved)|submodule\..*\.(url|active)|lfs\.repositoryformatversion"
)


def require_harmless(folder: Path, *, hooks: bool = False) -> None:
    """Refuses a repository that only a session points to, if git might run a program that it names.

    Its hooks count only if they are going to run. A folder in no repository is harmless.
    """
    if found := _own_setting(folder) or (hooks and _own_hook(folder)):
        raise KbestError(
            f"the session leads to the repository at {folder}, where {found} could run a program."
            " If you trust that repository, name it with --repo DIR or run kbest inside it."
        )


def _own_setting(folder: Path) -> str:
    words = ask(folder, "config", "--list", "--show-scope", "--name-only", "-z").split("\0")
    for scope, name in zip(words[::2], words[1::2], strict=False):
        if scope in ("local", "worktree") and not _HARMLESS.fullmatch(name):
            return f"the git setting {name}"
    return ""


def _own_hook(folder: Path) -> str:
    if not (own := ask(folder, "rev-parse", "--git-common-dir")):
        return ""
    hooks = (hook for hook in sorted(Path(folder, own, "hooks").glob("*")) if hook.suffix != ".sample")
    return next((f"the hook {hook.name}" for hook in hooks if os.access(hook, os.X_OK)), "")
