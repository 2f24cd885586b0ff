"""torchrun for the launch scripts. A rank that fails says why, so it adds no traceback."""

import sys

from torch.distributed import DistNetworkError, run
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError


def main() -> int:
    """The exit status of the first rank that failed, as a shell would give it."""
    try:
        run.run(run.parse_args(sys.argv[1:]))
    except ChildFailedError as error:
        status: int = error.get_first_failure()[1].exitcode
        return status if status > 0 else 128 - status
    except SignalException as error:
        return 128 + error.sigval
    except DistNetworkError as error:
        print(f"ocularzoo: {error}\nCheck MASTER_ADDR, or set another PORT.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
