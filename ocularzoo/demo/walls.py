"""Keep the page and the server from reaching anywhere else, and other sites from reaching them."""

import re
from collections.abc import Callable
from typing import Any, NoReturn

import gradio as gr
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    # Gradio's own page needs inline and evaluated scripts.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
    ),
    "Referrer-Policy": "no-referrer",
}
# Routes of Gradio that fetch an address or store runs elsewhere, or that lie outside the app.
_UNUSED = re.compile(r"/(?:proxy=|file[=/].*://|run-history|vibe|undo-vibe|deep_link|process_rec)")


def forbid_downloads() -> None:
    """Gradio would fetch any address that a request gives in place of an upload."""

    async def refuse(*_: Any, **__: Any) -> NoReturn:
        raise gr.Error("Upload the file; this app fetches no address.", print_exception=False)

    gr.processing_utils.async_ssrf_protected_get = refuse


def middleware(is_own_host: Callable[[str], bool] | None) -> list[Middleware]:
    """With `is_own_host`, a site that points its name at this machine gets no answer."""

    def walled(app: ASGIApp) -> ASGIApp:
        async def handle(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await app(scope, receive, send)
            host = re.sub(r":\d+$", "", Headers(scope=scope).get("host", ""))
            if (is_own_host and not is_own_host(host)) or _UNUSED.search(scope["path"]):
                return await PlainTextResponse("Not allowed", 403)(scope, receive, send)

            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    headers = MutableHeaders(scope=message)
                    for name, value in _HEADERS.items():
                        headers.append(name, value)
                    if "/file=" in scope["path"]:
                        headers["Cache-Control"] = "no-store"
                await send(message)

            return await app(scope, receive, send_with_headers)

        return handle

    return [Middleware(walled)]
