"""The templates and styles that all pages share."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from clinsts.web.chart import explanations
from clinsts.web.chart.folds import lay_out
from clinsts.web.chart.highlights import highlight
from clinsts.web.chart.notes import REMOVED_KINDS, plain, shorten, when


class Templates(Environment):
    """Those of a page's own package, and the shared ones."""

    def __init__(self, package: str) -> None:
        self._files = ChoiceLoader([PackageLoader(package), PackageLoader("clinsts.web")])
        super().__init__(
            loader=self._files, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self.filters.update(number="{:,}".format, percent=_percent, counted=_counted, shorten=shorten)
        self.filters.update(plain=plain, when=when)
        self.globals.update(REMOVED_KINDS=REMOVED_KINDS, LEVELS=explanations.LEVELS, explain=explanations.explain)
        self.globals.update(highlight=highlight, lay_out=lay_out)

    def render(self, template: str, /, **values: object) -> str:
        return self.get_template(template).render(values)

    def joined(self, *names: str) -> str:
        """Files of style or script, as they are."""
        return "".join(self._files.get_source(self, name)[0] for name in names)

    def style(self, own: str) -> str:
        return self.joined("base.css", "chart.css", own)


def page_headers(style: str, script: str) -> dict[str, str]:
    """They let a served page use its own style, script and server, and nothing else."""
    return {
        "Content-Security-Policy": f"default-src 'none'; style-src {source_hash(style)}; "
        f"script-src {source_hash(script)}; connect-src 'self'; img-src data:; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    }


def source_hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _percent(part: float, whole: float = 1) -> str:
    share = 100 * part / whole if whole else 0
    return "<0.1%" if 0 < share < 0.1 else f"{share:.1f}%"


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
