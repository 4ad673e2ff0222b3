"""The report, as a notebook shows it."""

import html


class Report(str):
    """A self-contained HTML page: a string that a notebook displays."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<Report: {len(self):,} characters of HTML>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return (
            f'<iframe sandbox title="Report" style="{style}" srcdoc="{html.escape(self)}"></iframe>'
        )
