"""`python -m ocularzoo`."""

from ocularzoo.cli import main

raise SystemExit(main())
