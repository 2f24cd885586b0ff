"""The page: a tab for each view."""

from pathlib import Path
from typing import Any

import gradio as gr

from ocularzoo.demo import markup
from ocularzoo.demo.views.analysis import AnalysisView
from ocularzoo.demo.views.base import Changes, Desk
from ocularzoo.demo.views.diagnosis import DiagnosisView
from ocularzoo.demo.views.questions import QuestionView
from ocularzoo.demo.views.segmentation import SegmentationView
from ocularzoo.demo.views.tao import TaoView
from ocularzoo.demo.views.zoo import ZooView

_VIEWS = (SegmentationView, AnalysisView, DiagnosisView, QuestionView, TaoView, ZooView)
_VISITORS_AT_ONCE = 4
_HEADER = markup.Markup(
    "<header><h1>OcularZoo</h1><p><b>For research use. Not a medical device.</b> "
    "Uploads of up to {:g} MB stay on this server, and are deleted after {:g} minutes.</p></header>"
)
# Fonts that every system has, since Gradio's own come from Google.
LOOK: dict[str, Any] = {
    "theme": gr.themes.Default(
        primary_hue="blue",
        font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("ui-monospace"), gr.themes.Font("monospace")],
    ).set(body_text_color_subdued="*neutral_500"),
    "css_paths": Path(__file__).with_name("style.css"),
}


def build_app(desk: Desk) -> gr.Blocks:
    entries, views = desk.catalogue.entries(), []
    with gr.Blocks(title="OcularZoo", analytics_enabled=False) as app:
        gr.HTML(_HEADER.format(desk.files.upload_mb, desk.files.keep_seconds / 60))
        for kind in _VIEWS:
            with gr.Tab(kind.title):
                views.append(kind(desk, entries))

        def refresh() -> Changes:
            current = desk.catalogue.entries()
            return {k: v for view in views for k, v in view.on_page_load(current).items()}

        outputs = [component for view in views for component in view.refreshed()]
        app.load(refresh, None, outputs, show_progress="hidden", api_visibility="private")
    return app.queue(default_concurrency_limit=_VISITORS_AT_ONCE)
