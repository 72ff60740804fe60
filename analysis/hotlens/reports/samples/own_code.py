"""Why a ranking of the workspace's code is empty."""

from hotlens.query.profile import Profile
from hotlens.reports.lenses import no_lens
from hotlens.reports.lenses.sources import Sources
from hotlens.wording.text import printable

_NOT_IN_WORKSPACE = (
    "No sampled function was found in the workspace. Open the folder that holds the program's source, and no "
    "second copy of it; on the command line, give it as --workspace."
)
_NOT_IN_SELECTION = "No function of the workspace has any cost in this selection."


def why_none_is_own(profile: Profile, sources: Sources) -> str:
    trace = profile.scope.trace
    if profile.scope.metric is None:
        return printable(no_lens.without_samples(trace, sources.title))
    if sources.index.own_functions():
        return _NOT_IN_SELECTION
    return printable(no_lens.lacking_names(trace)) or _NOT_IN_WORKSPACE
