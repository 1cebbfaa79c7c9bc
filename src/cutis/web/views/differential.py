"""The differential form."""

from django.http import HttpResponse

from cutis.differential.findings import CLINICAL, FINDINGS, in_words
from cutis.differential.ranking import rank_diseases
from cutis.web.routing import Request, get, post, show


@get("differential")
def differential(request: Request) -> HttpResponse:
    groups = {"Clinical findings": CLINICAL, "Biopsy": [name for name in FINDINGS if name not in CLINICAL]}
    return show(request, "differential", groups=groups, finding=in_words)


@post("differential/rank", logged=False)
def rank(request: Request) -> HttpResponse:
    """Nothing is stored."""
    return show(
        request, "ranking", found=rank_diseases({name: request.POST.get(name) for name in FINDINGS}), finding=in_words
    )
