from kempe.io.maps.reading import colors_on_map as colors_on_map
from kempe.io.maps.reading import from_polygons as from_polygons
from kempe.io.maps.reading import holds_polygons as holds_polygons
from kempe.io.maps.reading import read_polygons as read_polygons
from kempe.io.maps.regions import is_shape as is_shape
