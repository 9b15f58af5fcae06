"""Latin squares, planning and diagnosis included, beside the forecast of the fitted costs."""

from functools import partial

from harness import report, seconds

import kempe
from kempe import generators


def main():
    for order, size in ((30, 1), (50, 1), (100, 1), (200, 1), (30, 1000), (100, 100)):
        rook = generators.rook(order)
        time = seconds(partial(kempe.sample, rook, order, size, seed=1, threads=1), 2)
        detail = f"forecast {kempe.explain(rook, order, size=size).seconds:.2g} s"
        target = 3 if (order, size) == (100, 1) else None
        report(f"order {order}, {size:,} rows", time, "s", at_most=target, detail=detail)


if __name__ == "__main__":
    main()
