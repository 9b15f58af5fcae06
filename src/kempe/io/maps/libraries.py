"""The libraries of the extra `maps`."""

from importlib.util import find_spec

from kempe.errors import InputError


def require(*names: str) -> None:
    """Refuse to go on without some of them."""
    if not all(map(find_spec, names)):
        raise InputError("polygons need the extra 'maps' (shapely, pyogrio and pyproj)")
