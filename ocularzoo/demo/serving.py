"""Start the app, with settings that are safe for patient images."""

import ipaddress
import os
import signal
import threading
from dataclasses import dataclass
from pathlib import Path

from ocularzoo.demo.catalogue import Catalogue
from ocularzoo.demo.files import Files, private_folder
from ocularzoo.demo.pool import Pool
from ocularzoo.errors import OcularZooError
from ocularzoo.predict.runtimes import Device, uses_gpu

_LONGEST_SWEEP_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Options:
    """`login` is a user and a password, and `checkpoints` hold weights by recipe."""

    host: str
    port: int | None
    login: tuple[str, str] | None
    checkpoints: dict[str, Path]
    keep_minutes: float
    upload_mb: float
    memory_gb: float
    device: Device


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def serve(options: Options) -> None:
    """Until the process is interrupted or terminated. All uploads are then removed."""
    if not (options.login or is_loopback(options.host)):
        raise OcularZooError(f"Others could reach {options.host}, so it needs --login USER")
    if options.port is not None and not 0 < options.port < 2**16:
        raise OcularZooError(f"The port is {options.port}; give 1 to 65535")
    if options.device == "cuda":
        uses_gpu(options.device)
    with private_folder() as root:
        catalogue = Catalogue(options.checkpoints, root / "weights")
        files = Files(root / "files", 60 * options.keep_minutes, options.upload_mb)
        # Any of Gradio's variables could share the app, or open folders to it.
        for name in [name for name in os.environ if name.startswith("GRADIO_")]:
            del os.environ[name]
        os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=str(files.folder))
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.default_int_handler)
        try:
            print(f"The demo is at {_launch(options, catalogue, files)}", flush=True)
            while not threading.Event().wait(min(files.keep_seconds / 4, _LONGEST_SWEEP_SECONDS)):
                files.remove_expired()
        except KeyboardInterrupt:
            print("The demo has stopped, and its uploads are removed.")


def _launch(options: Options, catalogue: Catalogue, files: Files) -> str:
    from ocularzoo.demo.app import LOOK, build_app
    from ocularzoo.demo.views.base import Desk
    from ocularzoo.demo.walls import forbid_downloads, middleware

    forbid_downloads()
    app = build_app(Desk(catalogue, Pool(options.memory_gb * 10**9), files, options.device))
    try:
        _, address, _ = app.launch(
            server_name=f"[{options.host}]" if options.host.count(":") > 1 else options.host,
            server_port=options.port,
            auth=options.login,
            max_file_size=round(options.upload_mb * 10**6),
            app_kwargs={"middleware": middleware(None if options.login else is_loopback)},
            share=False,
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            mcp_server=False,
            footer_links=[],
            quiet=True,
            prevent_thread_lock=True,
            **LOOK,
        )
    except OSError as error:
        raise OcularZooError(
            f"Cannot listen at {options.host}, port {options.port or 7860}. Check --host, or "
            "choose another --port."
        ) from error
    return str(address)
